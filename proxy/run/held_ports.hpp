#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>

namespace tightwire {

/// Upstream ports that the game server may still take for a player who is gone, for all listeners
/// and workers. For a while only that player can have one.
class HeldPorts {
 public:
  using Clock = std::chrono::steady_clock;

  void hold(std::uint16_t port, std::uint64_t player, Clock::duration span);

  void release(std::uint16_t port);

  /// The port that is held for a player, or 0.
  [[nodiscard]] std::uint16_t port_of(std::uint64_t player);

  [[nodiscard]] bool is_held(std::uint16_t port);

 private:
  struct Hold {
    std::uint64_t player;
    Clock::time_point until;
  };

  void erase(std::uint16_t port);
  void erase_expired();

  std::mutex mutex_;
  std::map<std::uint16_t, Hold> by_port_;
  std::map<std::uint64_t, std::uint16_t> by_player_;
  std::multimap<Clock::time_point, std::uint16_t> by_end_;  ///< May list holds that are over.
};

}  // namespace tightwire
