#pragma once

#include <future>
#include <thread>

#include "proxy/net/batches.hpp"
#include "proxy/net/event_loop.hpp"
#include "proxy/relay/serve_relay.hpp"
#include "proxy/run/port_book.hpp"

namespace tightwire {

/// What the workers of one route share.
struct SharedRoute {
  Address listen;
  Key cookie_key{};
  Roster roster;
  std::unique_ptr<PortBook> ports;                                   ///< Null for `connect`.
  std::function<void(std::shared_ptr<const Plan>)> on_fetched_plan;  ///< Called on any worker.
};

/// The settings, with each route's upstream resolved.
struct Configuration {
  std::shared_ptr<const Settings> settings;
  std::vector<Address> upstreams;
};

/// A thread with one socket of each route, and the sessions that the kernel sends there.
class Worker {
 public:
  /// Takes one of `sockets` for each of `routes`. Time is counted from `start`.
  Worker(std::span<const std::unique_ptr<SharedRoute>> routes, std::vector<UdpSocket> sockets,
         Admission& admission, const Configuration& configuration,
         std::chrono::steady_clock::time_point start);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Any thread may call these.
  void configure(const Configuration& configuration);
  [[nodiscard]] std::future<Counters> counters();

 private:
  class Listener;

  [[nodiscard]] Time now() const noexcept {
    return std::chrono::duration_cast<Time>(std::chrono::steady_clock::now() - start_);
  }
  void before_sleep();
  void on_timer();

  std::chrono::steady_clock::time_point start_;
  EventLoop loop_;
  Workspace work_;
  Counters counters_;
  Inbox inbox_;
  Outbox to_clients_, to_upstreams_;
  std::vector<std::unique_ptr<Listener>> listeners_;
  Timer timer_;
  Time timer_at_ = never;
  BeforeSleep before_sleep_;
  Mailbox mailbox_;
  std::thread thread_;
};

/// From the operating system.
[[nodiscard]] Key random_key();

}  // namespace tightwire
