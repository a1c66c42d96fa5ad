#pragma once

#include <deque>

#include "codec/link/channel_pair.hpp"
#include "codec/link/handshake.hpp"
#include "codec/link/plan_transfer.hpp"

namespace tightwire {

/// The player's end of a link. It opens with the first datagram, and opens anew when the server has
/// lost it (spec, "The client").
class ClientLink {
 public:
  using Seed = std::array<std::uint8_t, 32>;

  struct Options {
    PlanList plans;  ///< Up to seven are offered.
    PacketSizes sizes;
    bool fetches_plans = true;
  };

  /// `seed` must be unpredictable.
  ClientLink(Options options, const Seed& seed);

  /// Sends datagrams of up to 65,507 bytes, or queues them while the link opens.
  void send(std::span<const Bytes> datagrams, Io& io);
  Verdict receive(Bytes packet, Io& io);

  /// Does what is due. Call it at `deadline`, which any other call may move.
  void poll(Io& io);
  [[nodiscard]] Time deadline() const noexcept;

  /// Offers a plan before all others. If the server prefers it, the link moves to it with no gap.
  void add_plan(std::shared_ptr<const Plan> plan, Io& io);

  /// Sends a hello unless one awaits its answer. The link goes on meanwhile.
  void reopen(Io& io) {
    if (!hello_) start_opening(io);
  }

  /// The last welcome: which plan is in use, and which the server would like. Null before the
  /// first.
  [[nodiscard]] const Welcome* welcome() const noexcept {
    return channels_.current ? &welcome_ : nullptr;
  }
  [[nodiscard]] bool awaits_welcome() const noexcept { return hello_.has_value(); }
  [[nodiscard]] const PlanList& plans() const noexcept { return options_.plans; }
  [[nodiscard]] std::size_t memory_used() const noexcept {
    return sizeof *this + (channels_.current ? channels_.current->memory_used() : 0);
  }

 private:
  /// Remembers how each packet ends, because a reset proves itself by echoing that.
  class Recorder;

  struct Echo {
    std::uint64_t bytes = 0;
    std::size_t size = 0;
    bool operator==(const Echo&) const = default;
  };

  void enqueue(Bytes datagram, Io& io);
  void start_opening(Io& io);
  void send_hello(Io& io);
  Verdict take_welcome(Bytes packet, Io& io);
  Verdict take_reset(Bytes packet, Io& io);
  void note_answer(Time now) noexcept;
  [[nodiscard]] bool hello_has_lapsed(Time now) const noexcept;
  [[nodiscard]] Time probe_time() const noexcept;
  /// When to stop waiting for an answer on the current channel, and open anew.
  [[nodiscard]] Time give_up_time() const noexcept;

  Options options_;
  Key token_, nonce_key_;
  std::uint64_t openings_ = 0;

  std::optional<Hello> hello_;  ///< While a welcome is awaited.
  Time hello_at_ = never;
  Time hello_interval_{};
  std::deque<ByteBuffer> queue_;
  std::size_t queued_bytes_ = 0;

  Welcome welcome_;
  Time welcomed_at_{};
  ChannelPair channels_;
  std::optional<PlanFetch> fetch_;
  Time last_sent_{}, last_received_{};
  unsigned unanswered_sends_ = 0;
  Time stalls_at_ = never;
  std::array<Echo, 64> echoes_{};
  std::size_t packets_sent_ = 0;
};

}  // namespace tightwire
