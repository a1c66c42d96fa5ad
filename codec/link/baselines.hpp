#pragma once

#include <algorithm>
#include <memory>

#include "codec/link/piece.hpp"
#include "codec/transcode/frame.hpp"

namespace tightwire {

/// Frames that no link holds, so that a warm link allocates none.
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

  /// The sender's choice: the stream's newest acknowledged frame, or else any stream's. May be
  /// null.
  [[nodiscard]] const Entry* best_for(std::uint64_t stream, SequenceNumber now) const noexcept;
  void add_sent(Entry entry, FramePool& pool);
  void acknowledge(SequenceNumber first, SequenceNumber last, FramePool& pool);

  /// The receiver's frame of that name, or null.
  [[nodiscard]] const Entry* find(FrameId id) const noexcept;
  void add_received(Entry entry, FramePool& pool);

  /// Drops the retired frames for which `is_awaited(its packet, the one that retired it)` is false.
  void drop_retired(FramePool& pool, auto is_awaited) {
    if (retired_.count == 0) return;
    std::size_t unseen = retired_.count;
    const auto is_done = [&](const Entry& entry) {
      unseen -= entry.retired_by != 0 ? 1 : 0;
      return entry.retired_by != 0 && !is_awaited(entry.id.packet(), entry.retired_by);
    };
    erase_if(pool, is_done, [&] { return unseen != 0; });
  }

  /// Start loading the frame that the sender, or the receiver, will most likely need next.
  void prefetch_acknowledged() const noexcept;
  void prefetch_oldest() const noexcept {
    if (entries_.size() > 1 + retired_.count) entries_[1 + retired_.count].frame->prefetch();
  }

  /// What the frames count toward the budget, and what they truly take.
  [[nodiscard]] std::size_t weight() const noexcept { return live_.weight + retired_.weight; }
  [[nodiscard]] std::size_t memory_used() const noexcept;

 private:
  struct Load {
    std::size_t count = 0;
    std::size_t weight = 0;
  };

  [[nodiscard]] Load& load_of(const Entry& entry) noexcept {
    return entry.retired_by != 0 ? retired_ : live_;
  }
  /// A link's usual few frames may keep spare room, so that mixed sizes cost no allocation.
  [[nodiscard]] std::size_t slack() const noexcept { return entries_.size() < 32 ? 8192 : 256; }
  void retire(std::uint64_t stream, FrameId before, SequenceNumber by) noexcept;
  void evict(FramePool& pool);

  /// Drops the entries that are done, from the oldest on, for as long as `has_more` says.
  void erase_if(FramePool& pool, auto is_done, auto has_more) {
    auto kept = entries_.begin();
    auto next = entries_.begin();
    for (; next != entries_.end() && has_more(); ++next) {
      if (!is_done(*next)) {
        if (kept != next) *kept = std::move(*next);
        ++kept;
        continue;
      }
      load_of(*next).count -= 1;
      load_of(*next).weight -= next->weight;
      if (next->frame) pool.give(std::move(next->frame));
    }
    entries_.erase(kept, next);
  }

  std::vector<Entry> entries_;  ///< Oldest first.
  std::size_t budget_;
  Load live_, retired_;
};

}  // namespace tightwire
