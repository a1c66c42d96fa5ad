#pragma once

#include <filesystem>

#include "codec/link/io.hpp"
#include "proxy/net/address.hpp"

namespace tightwire {

enum class Mode : std::uint8_t { serve, connect };

/// A listening address and where its traffic goes.
struct Route {
  HostPort listen;
  HostPort upstream;
  PlanList plans;  ///< The first is preferred.
  bool is_plain = false;
};

/// docs/operating.md describes each.
struct Settings {
  Mode mode = Mode::serve;
  std::vector<Route> routes;
  std::size_t workers = 1;
  std::optional<HostPort> admin;
  std::filesystem::path state_folder;
  bool transparent = false;
  bool proxy_protocol = false;
  bool fetches_plans = true;
  bool logs_json = false;

  Time idle_timeout = std::chrono::seconds(60);
  Time drain_timeout = std::chrono::seconds(10);
  Time resolve_every = std::chrono::seconds(10);
  std::size_t max_sessions = 20000;
  std::size_t max_sessions_per_address = 4096;
  std::size_t handshakes_per_second = 5000;
  std::size_t max_link_mib = 1024;
  PacketSizes sizes;
};

}  // namespace tightwire
