#pragma once

#include <functional>
#include <map>
#include <random>

#include "codec/link/client_link.hpp"
#include "codec/link/lone_server.hpp"

namespace tightwire {

/// Both ends of a link and the network between them, on a virtual clock. A seed fixes every run.
class Simulation {
 public:
  /// Each chance is for one packet, each way.
  struct Network {
    Time round_trip = std::chrono::milliseconds(100);
    Time jitter{};
    double loss = 0;
    double duplication = 0;
    double corruption = 0;
  };

  /// Hears every call that is made on an end, so that another implementation can be given the same.
  class Recorder {
   public:
    virtual ~Recorder() = default;
    virtual void on_start() = 0;
    /// An end is named by the direction that it sends in.
    virtual void on_new_end(Direction end, Bytes random, PacketSizes sizes,
                            const PlanList& plans) = 0;
    virtual void on_call(std::string_view verb, Direction end, Time now,
                         std::span<const Bytes> arguments) = 0;
  };

  /// For every simulation on this thread. May be null.
  static inline thread_local Recorder* recorder = nullptr;

  Simulation(PlanList client_plans, PlanList server_plans, Workspace& work, std::uint64_t seed = 1,
             PacketSizes sizes = {});

  void send(Direction direction, std::span<const Bytes> datagrams);
  void send(Direction direction, Bytes datagram) { send(direction, {&datagram, 1}); }

  /// Gives a packet to the end that `direction` leads to, now.
  Verdict deliver(Direction direction, Bytes packet);

  /// Runs the network and both ends' timers up to a moment.
  void advance_to(Time until);
  void advance(Time span) { advance_to(now_ + span); }

  /// Sends an empty datagram, and waits for the link to open.
  void open();

  /// Makes the end that sends in a direction forget everything.
  void restart(Direction sender);

  /// Puts the clock of the end that sends in a direction forward, as sleep does.
  void jump_clock(Direction sender, Time span) { ahead_[static_cast<std::size_t>(sender)] += span; }

  [[nodiscard]] Time now() const noexcept { return now_; }
  [[nodiscard]] const ClientLink& client() const noexcept { return *client_; }
  [[nodiscard]] const LoneServer& server() const noexcept { return *server_; }

  Network network;
  std::function<void(Direction, Bytes)> on_datagram;
  /// Sees each packet as it is sent, and loses it by returning false.
  std::function<bool(Direction, Bytes)> on_packet;

 private:
  class End final : public LinkOutput {
   public:
    End(Simulation& simulation, Direction sends) noexcept
        : simulation_(simulation), sends_(sends) {}
    void on_packet(Bytes packet) override { simulation_.carry(sends_, packet); }
    void on_datagram(Bytes datagram) override {
      if (simulation_.on_datagram) simulation_.on_datagram(opposite(sends_), datagram);
    }

   private:
    Simulation& simulation_;
    Direction sends_;
  };

  /// Calls `act(end, io)` for the end that sends in a direction.
  auto at_end(Direction sends, std::string_view verb, std::span<const Bytes> arguments, auto act);
  [[nodiscard]] Time ahead(Direction sends) const {
    return ahead_[static_cast<std::size_t>(sends)];
  }
  void carry(Direction direction, Bytes packet);
  [[nodiscard]] bool happens(double chance) {
    return chance > 0 && static_cast<double>(random_() >> 11) * 0x1p-53 < chance;
  }

  PlanList client_plans_, server_plans_;
  Workspace& work_;
  PacketSizes sizes_;
  std::mt19937_64 random_;
  Time now_{};
  std::array<Time, 2> ahead_{};  ///< Each end's clock, less `now_`.
  std::unique_ptr<ClientLink> client_;
  std::unique_ptr<LoneServer> server_;
  std::multimap<Time, std::pair<Direction, ByteBuffer>> in_flight_;
};

}  // namespace tightwire
