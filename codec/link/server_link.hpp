#pragma once

#include "codec/link/channel_pair.hpp"
#include "codec/link/handshake.hpp"

namespace tightwire {

/// An opening from a client that has proved its address.
struct Opening {
  Open open;
  Agreement agreement;
  std::shared_ptr<const Plan> preferred_plan;  ///< The one that the client may fetch.
};

/// The server's end of one client's link.
class ServerLink {
 public:
  ServerLink(Opening opening, PacketSizes sizes);

  /// Moves to a later opening by the same client.
  void reopen(Opening opening);

  void send(std::span<const Bytes> datagrams, Io& io) { channels_.current->send(datagrams, io); }

  /// Takes a data packet, with or without one of this link's openings in front.
  Verdict receive(Bytes packet, Io& io);

  /// Does what is due. Call it at `deadline`, which any other call may move.
  void poll(Io& io) { channels_.current->poll(io); }
  [[nodiscard]] Time deadline() const noexcept { return channels_.current->deadline(); }

  [[nodiscard]] const Open& open() const noexcept { return open_; }
  [[nodiscard]] std::size_t memory_used() const noexcept {
    return sizeof *this + channels_.current->memory_used();
  }
  /// About its memory, in constant time.
  [[nodiscard]] std::size_t weight() const noexcept {
    return channels_.current->weight() + (channels_.previous ? channels_.previous->weight() : 0);
  }

 private:
  ChannelPair channels_;
  PacketSizes sizes_;
  Open open_;
  std::shared_ptr<const Plan> preferred_plan_;
  std::size_t chunk_allowance_ = 0;
};

/// Opens links without holding any state (spec, "The server").
class Acceptor {
 public:
  static constexpr Time cookie_lifetime = std::chrono::seconds(10);

  struct Result {
    Verdict verdict;
    std::optional<Opening>
        opening{};  ///< If set, give it to a link, and then give that the packet.
  };

  /// `key` must be unpredictable, and new for each run. The first plan is the preferred one. A link
  /// must be kept for `lifetime` at least, or a replay of its opening would deliver again.
  Acceptor(const Key& key, PlanList plans, Time lifetime = cookie_lifetime) noexcept
      : key_(key), plans_(std::move(plans)), lifetime_(lifetime) {}

  /// Takes any packet from `address`, whose link is `known` if it has one. An answer to an address
  /// that has proved nothing is never longer than its packet.
  [[nodiscard]] Result receive(Bytes packet, Bytes address, ServerLink* known, Io& io) const;

  [[nodiscard]] const PlanList& plans() const noexcept { return plans_; }

 private:
  [[nodiscard]] Key secret_for(const Cookie& cookie, Bytes address) const noexcept;
  [[nodiscard]] Verdict answer_hello(Bytes packet, Bytes address, Io& io) const;
  [[nodiscard]] std::optional<Opening> verify(const Open& open, Bytes packet, Bytes address,
                                              Time now) const;

  Key key_;
  PlanList plans_;
  Time lifetime_;
};

}  // namespace tightwire
