#pragma once

// Each command as `main.cpp` has parsed it. All return the exit status, and throw an `InputError` or
// a `StartError` for bad input.

#include <map>

#include "proxy/relay/settings.hpp"

namespace tightwire {

struct CompileCommand {
  [[nodiscard]] int run() const;

  std::string profile;
  std::vector<std::string> captures;
  std::string output;
};

struct ProxyCommand {
  [[nodiscard]] int run() const;

  Mode mode;
  std::map<std::string, std::vector<std::string>> flags{};  ///< By option name.
};

}  // namespace tightwire
