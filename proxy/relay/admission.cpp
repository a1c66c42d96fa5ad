#include "proxy/relay/admission.hpp"

#include <algorithm>

namespace tightwire {

std::variant<Admission::Place, Drop> Admission::admit(const Address& client,
                                                      const Settings& settings, Time now) {
  // One IPv6 customer has a whole /64.
  Address::Ip address = client.ip;
  if (!client.is_v4()) std::fill(address.begin() + 8, address.end(), 0);

  const std::lock_guard lock(mutex_);
  const auto found = by_address_.find(address);
  if (is_draining_) return Drop::draining;
  if (sessions_ >= settings.max_sessions) return Drop::session_limit;
  if (found != by_address_.end() && found->second >= settings.max_sessions_per_address)
    return Drop::address_limit;
  if (!rate_.allows(now, settings.handshakes_per_second)) return Drop::handshake_rate;
  ++sessions_;
  ++by_address_[address];
  return Place(this, [this, address](const void* /*self*/) {
    const std::lock_guard release(mutex_);
    --sessions_;
    if (--by_address_[address] == 0) by_address_.erase(address);
  });
}

bool Admission::is_over_budget(const MemoryShare& share, const Settings& settings) {
  const std::size_t limit = settings.max_link_mib << 20;
  if (link_memory <= limit) return false;
  const std::lock_guard lock(mutex_);
  return share.booked() * sessions_ > limit;
}

void Admission::stop_admitting() {
  const std::lock_guard lock(mutex_);
  is_draining_ = true;
}

}  // namespace tightwire
