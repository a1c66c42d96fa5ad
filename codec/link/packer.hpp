#pragma once

#include "codec/link/io.hpp"

namespace tightwire {

/// The sending half of a link: codes datagrams as pieces, and fills bodies with them.
class Packer {
 public:
  /// Takes a finished body, and numbers the packets.
  class Outlet {
   public:
    [[nodiscard]] virtual SequenceNumber next_sequence() const noexcept = 0;
    virtual void send_body(Bytes body, Io& io) = 0;

   protected:
    ~Outlet() = default;
  };

  /// `plan` is null for a raw link.
  Packer(const Plan* plan, Direction direction) noexcept;

  /// Sends them all now. Datagrams share a body while it stays within `shared_size` bytes.
  void pack(std::span<const Bytes> datagrams, std::size_t shared_size, Outlet& outlet, Io& io);

  void acknowledge(SequenceNumber first, SequenceNumber last, Workspace& work);

  [[nodiscard]] std::size_t weight() const noexcept {
    return baselines_.weight() + memory_.memory_used();
  }
  [[nodiscard]] std::size_t memory_used() const noexcept {
    return baselines_.memory_used() + memory_.memory_used();
  }

 private:
  /// One datagram, ready to go into a body.
  struct Piece {
    Baselines::Entry entry;  ///< Its frame is null if it is not kept.
    std::size_t size = 0;
    std::size_t datagram_size = 0;
    bool is_coded = false;
  };

  void write_piece(Bytes datagram, bool is_last, Piece& piece, std::uint8_t* to, Workspace& work);
  /// Returns what the piece costs the receiver: more than `cost_left` if a kept one cannot be kept.
  [[nodiscard]] std::size_t commit(Piece& piece, Bytes written, std::size_t cost_left,
                                   Workspace& work);

  const Plan* plan_;
  const DirectionPlan* model_;
  Direction direction_;
  Baselines baselines_;
  Memory memory_;
};

}  // namespace tightwire
