#pragma once

#include <memory>

#include "codec/link/piece.hpp"
#include "codec/transcode/frame.hpp"

namespace tightwire {

/// Frames that no link holds, most lately used first, so that a new one is in cache and the right size.
class FramePool {
 public:
  [[nodiscard]] std::unique_ptr<Frame> take();
  void give(std::unique_ptr<Frame> frame);

 private:
  std::vector<std::unique_ptr<Frame>> frames_;
};

/// The frames that one direction of a link may predict from (spec, "Baselines").
///
/// Both ends keep them by one rule. A frame is retired when a later datagram of its stream names a
/// newer baseline; the sender applies that once the datagram is acknowledged, so it counts every
/// frame that the receiver does. Past the budget the oldest go.
class Baselines {
 public:
  static constexpr std::size_t max_frames = 2048;

  struct Entry {
    FrameId id;
    FrameId retires_before;  ///< The baseline that it named, if that is of its own stream.
    std::uint64_t stream = 0;
    std::unique_ptr<Frame> frame;  ///< Null once the sender has a better one.
    std::size_t weight = 0;
    SequenceNumber retired_by = 0;
    bool acknowledged = false;
  };

  explicit Baselines(std::size_t budget) noexcept : budget_(budget) {}

  /// The sender's choice: the stream's newest acknowledged frame, or else any stream's. May be null.
  [[nodiscard]] const Entry* best_for(std::uint64_t stream, SequenceNumber now) const noexcept;
  void add_sent(Entry entry, FramePool& pool);
  void acknowledge(SequenceNumber first, SequenceNumber last, FramePool& pool);

  /// The receiver's frame of that name, or null.
  [[nodiscard]] const Entry* find(FrameId id) const noexcept;
  void add_received(Entry entry, FramePool& pool);

  /// Drops the retired frames for which `is_awaited(its packet, the one that retired it)` is false.
  void drop_retired(FramePool& pool, auto is_awaited) {
    if (retired_.count == 0) return;
    erase_if(pool, [&](const Entry& entry) {
      return entry.retired_by != 0 && !is_awaited(entry.id.packet, entry.retired_by);
    });
  }

  /// Starts loading the frame that the next datagram will most likely need.
  void prefetch_acknowledged() const noexcept;

  [[nodiscard]] std::size_t memory_used() const noexcept;

 private:
  struct Load {
    std::size_t count = 0;
    std::size_t weight = 0;
  };

  [[nodiscard]] Load& load_of(const Entry& entry) noexcept { return entry.retired_by != 0 ? retired_ : live_; }
  void retire(std::uint64_t stream, FrameId before, SequenceNumber by) noexcept;
  void evict(FramePool& pool);

  void erase_if(FramePool& pool, auto is_done) {
    std::size_t kept = 0;
    for (Entry& entry : entries_) {
      if (is_done(entry)) {
        load_of(entry).count -= 1;
        load_of(entry).weight -= entry.weight;
        if (entry.frame) pool.give(std::move(entry.frame));
      } else if (Entry& place = entries_[kept++]; &place != &entry) {
        place = std::move(entry);
      }
    }
    entries_.resize(kept);
  }

  std::vector<Entry> entries_;  ///< Oldest first.
  std::size_t budget_;
  Load live_, retired_;
};

}  // namespace tightwire
