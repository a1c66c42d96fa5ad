#pragma once

#include "codec/link/header.hpp"
#include "codec/link/packer.hpp"
#include "codec/link/reassembly.hpp"
#include "codec/link/unpacker.hpp"

namespace tightwire {

/// What a handshake settles.
struct Agreement {
  std::shared_ptr<const Plan> plan;  ///< Null for a raw link.
  Key secret{};
  bool replaces_another = false;
};

/// One end of an open link: numbers, checks and acknowledgements around the two halves.
class Channel final : private Packer::Outlet {
 public:
  /// A channel that replaces another uses wide checks for this many packets, so that no narrow
  /// check is ever tried against two secrets.
  static constexpr SequenceNumber overlap = 64;

  struct Received {
    Verdict verdict;
    Bytes control{};  ///< A plan request or a plan chunk, within the packet.
  };

  Channel(Agreement agreement, Direction sends, PacketSizes sizes) noexcept;

  void send(std::span<const Bytes> datagrams, Io& io);

  /// Sends a body as it is. An empty one is an acknowledgement alone.
  void send_body(Bytes body, Io& io) override;

  [[nodiscard]] Received receive(Bytes packet, Io& io);

  /// When an acknowledgement must go alone, unless traffic takes it first.
  [[nodiscard]] Time deadline() const noexcept { return acknowledge_by_; }
  void poll(Io& io) {
    if (acknowledge_by_ <= io.now) send_body({}, io);
  }
  void answer_at_once(Time now) noexcept { acknowledge_by_ = now; }

  [[nodiscard]] const std::shared_ptr<const Plan>& plan() const noexcept { return agreement_.plan; }
  [[nodiscard]] SequenceNumber highest_received() const noexcept { return window_.highest(); }

  [[nodiscard]] std::size_t memory_used() const noexcept {
    return own_memory() + packer_.memory_used() + unpacker_.memory_used();
  }
  /// About the same, in constant time.
  [[nodiscard]] std::size_t weight() const noexcept {
    return own_memory() + packer_.weight() + unpacker_.weight();
  }

  /// Goes in front of each packet.
  ByteBuffer prefix;

 private:
  [[nodiscard]] SequenceNumber next_sequence() const noexcept override { return sent_ + 1; }
  [[nodiscard]] std::size_t own_memory() const noexcept {
    return sizeof *this + (reassembly_ ? reassembly_->memory_used() : 0);
  }
  [[nodiscard]] Header next_header(bool alone) const noexcept;
  void send_packet(const Header& header, Bytes front, Bytes rest, Io& io);

  [[nodiscard]] bool passes_check(Bytes packet, const Header& header, Time now) noexcept;
  void take_acknowledgement(const Acknowledgement& read, Io& io);
  [[nodiscard]] Verdict take_body(Bytes body, const Header& header, Io& io);

  Agreement agreement_;
  Direction sends_;
  PacketSizes sizes_;

  SequenceNumber sent_ = 0;
  SequenceNumber acknowledged_ = 0;
  SequenceNumber timed_ = 0;  ///< The packet whose round trip is being measured, or 0.
  Time timed_at_{};

  ReceiveWindow window_;
  Acknowledgement newest_kept_;
  unsigned unreported_ = 0;  ///< Packets kept since an acknowledgement was last sent.
  unsigned waiting_ = 0;     ///< Those of them that had a body.
  Time acknowledge_by_ = never;

  CheckSize check_ = CheckSize::narrow;
  unsigned suspicion_ = 0;
  SequenceNumber last_narrow_ = 0;  ///< The highest packet that had a narrow check.

  Packer packer_;
  Unpacker unpacker_;
  std::unique_ptr<Reassembly> reassembly_;
};

}  // namespace tightwire
