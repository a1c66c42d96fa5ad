#include "proxy/run/held_ports.hpp"

namespace tightwire {

void HeldPorts::hold(std::uint16_t port, std::uint64_t player, Clock::duration span) {
  const std::lock_guard lock(mutex_);
  erase_expired();
  erase(port);
  const Clock::time_point until = Clock::now() + span;
  by_port_[port] = {player, until};
  by_player_[player] = port;
  by_end_.emplace(until, port);
}

void HeldPorts::release(std::uint16_t port) {
  const std::lock_guard lock(mutex_);
  erase(port);
}

std::uint16_t HeldPorts::port_of(std::uint64_t player) {
  const std::lock_guard lock(mutex_);
  const auto found = by_player_.find(player);
  return found != by_player_.end() ? found->second : 0;
}

bool HeldPorts::is_held(std::uint16_t port) {
  const std::lock_guard lock(mutex_);
  erase_expired();
  return by_port_.contains(port);
}

void HeldPorts::erase(std::uint16_t port) {
  const auto held = by_port_.extract(port);
  if (!held) return;
  const auto found = by_player_.find(held.mapped().player);
  if (found != by_player_.end() && found->second == port) by_player_.erase(found);
}

void HeldPorts::erase_expired() {
  const Clock::time_point now = Clock::now();
  for (; !by_end_.empty() && by_end_.begin()->first <= now; by_end_.erase(by_end_.begin())) {
    const auto found = by_port_.find(by_end_.begin()->second);
    if (found != by_port_.end() && found->second.until <= now) erase(found->first);
  }
}

}  // namespace tightwire
