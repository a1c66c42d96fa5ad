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
  bool one_way = false;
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

struct ReplayCommand {
  [[nodiscard]] int run() const;

  std::string plan, capture;
  std::string proxy, server;
  std::size_t players = 0;  ///< 0 for as many as the capture has.
  double speed = 1;
  std::string max_loss = "1%";
};

struct InspectCommand {
  [[nodiscard]] int run() const;

  std::string plan, other, capture;
};

struct InitCommand {
  [[nodiscard]] int run() const;

  std::vector<std::string> schemas, import_paths;
  std::string capture;
  std::string output;  ///< Empty for standard output.
  std::string to_client, to_server;
  std::uint16_t port = 0;
  bool force = false;
};

struct ProxyCommand {
  [[nodiscard]] int run() const;

  Mode mode;
  std::map<std::string, std::vector<std::string>> flags{};  ///< By option name.
};

}  // namespace tightwire
