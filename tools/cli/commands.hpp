#pragma once

// Each command as `main.cpp` has parsed it. All return the exit status, and throw an `InputError`
// or a `StartError` for bad input.

#include <map>

#include "proxy/relay/settings.hpp"

namespace tightwire {

struct AnalyzeCommand {
  [[nodiscard]] int run() const;

  std::string plan, capture;
  std::string round_trip = "100ms";
  std::string loss = "0";
  bool json = false;
  std::string html;
};

struct CompileCommand {
  [[nodiscard]] int run() const;

  std::string profile;
  std::vector<std::string> captures;
  std::string output;
};

struct ConformanceCommand {
  [[nodiscard]] int run() const;

  std::string vectors;
  std::vector<std::string> program;
  std::vector<std::string> filters, levels;
  std::string known_failures, junit;
  std::string timeout = "10s";
  std::size_t differential = 0;
  std::uint64_t seed = 1;
  std::string findings = "findings";
  std::string record, plan, capture;
};

struct InspectCommand {
  [[nodiscard]] int run() const;

  std::string plan, other;
};

struct ProxyCommand {
  [[nodiscard]] int run() const;

  Mode mode;
  std::map<std::string, std::vector<std::string>> flags{};  ///< By option name.
};

}  // namespace tightwire
