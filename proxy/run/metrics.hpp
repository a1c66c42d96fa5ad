#pragma once

#include "proxy/relay/counters.hpp"
#include "proxy/relay/settings.hpp"

namespace tightwire {

/// The workers' totals in Prometheus's text format.
[[nodiscard]] std::string format_metrics(std::span<const Counters> workers,
                                         const Settings& settings, bool last_reload_failed);

}  // namespace tightwire
