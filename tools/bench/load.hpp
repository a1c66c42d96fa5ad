#pragma once

#include <deque>

#include "codec/simulate/plan_judge.hpp"
#include "proxy/net/batches.hpp"
#include "proxy/net/event_loop.hpp"
#include "tools/bench/workload.hpp"

namespace tightwire {

/// A game server and its players on loopback. On its turn, a player sends one datagram and is sent
/// one.
class Load {
 public:
  struct Result {
    std::size_t sent = 0;
    std::size_t arrived = 0;
    std::size_t wrong = 0;
    std::vector<double> delays;  ///< In microseconds, one way.
  };

  /// `traffic` is by direction. With a `judge`, each arrival is checked, and its delay is not kept.
  Load(const std::array<Flow, 2>& traffic, PlanJudge* judge);

  [[nodiscard]] Address server_address() const { return server_.local_address(); }

  /// Brings players in through `entrance` until there are `count`.
  void join(const Address& entrance, std::size_t count);

  /// Plays for a while, and replaces `churn` players each second.
  [[nodiscard]] Result play(std::chrono::milliseconds span, double turns_per_second,
                            double churn = 0);

 private:
  using Clock = std::chrono::steady_clock;

  struct Pending {
    Clock::time_point sent_at;
    const ByteBuffer* datagram;
  };

  struct Player {
    UdpSocket socket{AF_INET};
    std::optional<ReadWatch> watch;
    std::optional<Peer> seen_as;
    std::size_t next = 0;
    std::array<std::deque<Pending>, 2> pending;
  };

  void replace(std::size_t index);
  void take_turn(std::size_t index);
  void on_server_readable();
  void arrive(Player& player, Direction direction, Bytes datagram);
  void run_for(std::chrono::milliseconds span,
               const std::function<void(double seconds)>& each_millisecond);

  const std::array<Flow, 2>& traffic_;
  PlanJudge* judge_;
  EventLoop loop_;
  Inbox inbox_;
  std::uint64_t unsent_ = 0;
  Outbox outbox_{unsent_};
  UdpSocket server_;
  ReadWatch server_watch_;
  Address entrance_;
  std::vector<std::unique_ptr<Player>> players_;
  std::map<Address, std::size_t> by_address_;
  std::uint32_t made_ = 0;
  std::size_t turn_ = 0;
  Result result_;
};

}  // namespace tightwire
