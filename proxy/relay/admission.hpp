#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <utility>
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

/// One link's part of the memory that all hold together.
class MemoryShare {
 public:
  explicit MemoryShare(std::atomic<std::size_t>& total) noexcept : total_(total) {}
  MemoryShare(const MemoryShare&) = delete;
  MemoryShare& operator=(const MemoryShare&) = delete;
  ~MemoryShare() { total_ -= booked_; }

  /// Books `bytes` if they differ much from before, so that a steady link touches nothing shared.
  /// Returns whether the link has grown.
  bool book(std::size_t bytes) noexcept {
    if (std::max(bytes, booked_) - std::min(bytes, booked_) < step) return false;
    total_ += bytes - booked_;
    return bytes > std::exchange(booked_, bytes);
  }

  [[nodiscard]] std::size_t booked() const noexcept { return booked_; }

 private:
  static constexpr std::size_t step = std::size_t{16} << 10;

  std::atomic<std::size_t>& total_;
  std::size_t booked_ = 0;
};

/// Holds the limits on sessions for all workers.
class Admission {
 public:
  /// One session's place, which it gives up when destroyed.
  using Place = std::shared_ptr<const void>;

  [[nodiscard]] std::variant<Place, Drop> admit(const Address& client, const Settings& settings,
                                                Time now);

  void stop_admitting();

  /// Whether links hold too much memory, and this one more than an even share of the limit.
  [[nodiscard]] bool is_over_budget(const MemoryShare& share, const Settings& settings);

  std::atomic<std::size_t> link_memory = 0;

 private:
  std::mutex mutex_;
  std::size_t sessions_ = 0;
  std::map<Address::Ip, std::size_t> by_address_;
  RateLimit rate_;
  bool is_draining_ = false;
};

}  // namespace tightwire
