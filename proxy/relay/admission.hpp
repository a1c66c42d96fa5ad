#pragma once

#include <map>
#include <mutex>
#include <variant>

#include "proxy/relay/counters.hpp"
#include "proxy/relay/settings.hpp"

namespace tightwire {

/// Allows a steady rate, and a burst of one second's worth.
class RateLimit {
 public:
  [[nodiscard]] bool allows(Time now, std::size_t per_second) noexcept {
    using namespace std::chrono_literals;
    const std::chrono::nanoseconds next =
        std::max<std::chrono::nanoseconds>(busy_until_, now) + 1'000'000'000ns / per_second;
    if (next > now + 1s) return false;
    busy_until_ = next;
    return true;
  }

 private:
  std::chrono::nanoseconds busy_until_{};
};

/// Holds the limits on new sessions for all workers. The packet path never comes here.
class Admission {
 public:
  /// One session's place, which it gives up when destroyed.
  using Place = std::shared_ptr<const void>;

  [[nodiscard]] std::variant<Place, Drop> admit(const Address& client, const Settings& settings,
                                                Time now);

  void stop_admitting();

 private:
  std::mutex mutex_;
  std::size_t sessions_ = 0;
  std::map<Address::Ip, std::size_t> by_address_;
  RateLimit rate_;
  bool is_draining_ = false;
};

}  // namespace tightwire
