#pragma once

#include "codec/link/io.hpp"
#include "codec/link/receive_window.hpp"

namespace tightwire {

/// The receiving half of a link: turns a body's pieces back into datagrams.
class Unpacker {
 public:
  /// What the sender would gain from an acknowledgement.
  struct News {
    bool has_baseline = false;
    bool needs_run = false;  ///< The newest packet alone does not stand for all of it.
  };

  /// `plan` is null for a raw link.
  Unpacker(const Plan* plan, Direction direction) noexcept;

  /// Delivers the datagrams of packet `number` in order. False at the first piece that fails.
  [[nodiscard]] bool unpack(Bytes body, SequenceNumber number, Io& io);

  /// Starts loading what the next packet will most likely need.
  void prefetch() const noexcept { baselines_.prefetch_oldest(); }

  /// Frees the baselines that no packet still to come can name.
  void release(const ReceiveWindow& window, Workspace& work);

  [[nodiscard]] std::size_t weight() const noexcept {
    return baselines_.weight() + memory_.memory_used();
  }
  [[nodiscard]] std::size_t memory_used() const noexcept {
    return baselines_.memory_used() + memory_.memory_used();
  }

  News news;

 private:
  struct Budget {
    std::size_t cells = max_cells;
    std::size_t bytes = max_datagram_size;
  };

  [[nodiscard]] std::optional<Bytes> read_coded(BitReader& bits, FrameId id, Budget& budget,
                                                Workspace& work);
  [[nodiscard]] std::optional<Bytes> read_raw(BitReader& bits, FrameId id, Budget& budget,
                                              Workspace& work);
  void keep(std::unique_ptr<Frame> frame, FrameId id, std::optional<FrameId> named,
            Workspace& work);

  const Plan* plan_;
  const DirectionPlan* model_;
  Direction direction_;
  Baselines baselines_;
  Memory memory_;
  std::uint64_t last_stream_ = 0;
};

}  // namespace tightwire
