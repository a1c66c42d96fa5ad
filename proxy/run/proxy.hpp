#pragma once

#include <functional>

#include "proxy/relay/settings.hpp"

namespace tightwire {

/// Where a proxy gets what is on disk. Each throws for a file that it cannot use.
struct ProxyFiles {
  /// Reads the settings and their plans, at the start and on each SIGHUP.
  std::function<Settings()> load_settings;

  /// Keeps a plan that was fetched for a route, so that `load_settings` finds it from then on.
  std::function<void(const Settings&, const Route&, const Plan&)> store_plan;
};

/// Runs until SIGINT, or until it has drained after SIGTERM. Throws if it cannot start.
void run_proxy(const ProxyFiles& files);

}  // namespace tightwire
