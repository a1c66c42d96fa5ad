#pragma once

#include <map>

#include "proxy/relay/settings.hpp"

namespace tightwire {

/// An option of `serve` or `connect`. It is `--some-name` as a flag, `TIGHTWIRE_SOME_NAME` in the
/// environment, and `some_name` in the config file; each of those wins over the next.
struct ProxyOption {
  std::string name;
  std::string value;  ///< What its value is called; empty for a switch.
  std::string help;
  std::optional<Mode> only{};
};

[[nodiscard]] std::vector<ProxyOption> proxy_options(Mode mode);

/// Reads the config file, the environment and the plans. Throws an `InputError`.
[[nodiscard]] Settings load_settings(Mode mode,
                                     const std::map<std::string, std::vector<std::string>>& flags);

/// Where `connect` keeps the plan that it fetched from an upstream.
[[nodiscard]] std::filesystem::path cached_plan_path(const Settings& settings,
                                                     const HostPort& upstream);

}  // namespace tightwire
