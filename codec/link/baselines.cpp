#include "codec/link/baselines.hpp"

#include <algorithm>
#include <utility>

namespace tightwire {

std::unique_ptr<Frame> FramePool::take() {
  if (frames_.empty()) return std::make_unique<Frame>();
  std::unique_ptr<Frame> frame = std::move(frames_.back());
  frames_.pop_back();
  frame->prefetch();
  return frame;
}

void FramePool::give(std::unique_ptr<Frame> frame) {
  constexpr std::size_t most_frames = 256;
  // A packet of a few bytes can make a frame grow to megabytes, which no link's budget counts here.
  constexpr std::size_t most_large_frames = 8;
  constexpr std::size_t large = std::size_t{64} << 10;
  __builtin_prefetch(frame.get());
  if (frames_.size() < most_large_frames ||
      (frames_.size() < most_frames && frame->memory_used() < large))
    frames_.push_back(std::move(frame));
}

const Baselines::Entry* Baselines::best_for(std::uint64_t stream,
                                            SequenceNumber now) const noexcept {
  const Entry* newest = nullptr;
  for (std::size_t i = entries_.size(); i-- > 0;) {
    const Entry& entry = entries_[i];
    if (now - entry.id.packet() > max_baseline_age) break;
    if (!entry.acknowledged || !entry.frame) continue;
    if (entry.stream == stream) return &entry;
    if (newest == nullptr) newest = &entry;
  }
  return newest;
}

void Baselines::add_sent(Entry entry, FramePool& pool) {
  entry.frame->trim(slack());
  live_.count += 1;
  live_.weight += entry.weight;
  entries_.push_back(std::move(entry));
  evict(pool);
}

void Baselines::acknowledge(SequenceNumber first, SequenceNumber last, FramePool& pool) {
  auto entry = entries_.end();
  while (entry != entries_.begin() && std::prev(entry)->id.packet() >= first) --entry;
  for (; entry != entries_.end() && entry->id.packet() <= last; ++entry) {
    if (std::exchange(entry->acknowledged, true)) continue;
    // Those before an older acknowledged frame of the stream went when that was acknowledged.
    for (auto older = entry; older != entries_.begin();) {
      if ((--older)->stream != entry->stream) continue;
      if (!older->frame) break;
      pool.give(std::move(older->frame));
    }
    retire(entry->stream, entry->retires_before, entry->id.packet());
  }
  drop_retired(pool, [](SequenceNumber, SequenceNumber) { return false; });
}

const Baselines::Entry* Baselines::find(FrameId id) const noexcept {
  if (!entries_.empty() && entries_[0].id == id) return entries_.data();
  const auto found = std::ranges::lower_bound(entries_, id, {}, &Entry::id);
  return found != entries_.end() && found->id == id ? &*found : nullptr;
}

void Baselines::add_received(Entry entry, FramePool& pool) {
  entry.frame->trim(slack());
  retire(entry.stream, entry.retires_before, entry.id.packet());
  auto place = entries_.end();
  for (; place != entries_.begin() && entry.id < std::prev(place)->id; --place) {
    // A late frame may have been retired before it came.
    const Entry& later = *std::prev(place);
    if (later.stream != entry.stream) continue;
    if (entry.id < later.retires_before) entry.retired_by = later.id.packet();
    if (entry.retired_by == 0) entry.retired_by = later.retired_by;
  }
  load_of(entry).count += 1;
  load_of(entry).weight += entry.weight;
  entries_.insert(place, std::move(entry));
  evict(pool);
}

void Baselines::retire(std::uint64_t stream, FrameId before, SequenceNumber by) noexcept {
  for (Entry& entry : entries_) {
    if (entry.id >= before) break;
    if (entry.stream != stream || entry.retired_by != 0) continue;
    entry.retired_by = by;
    live_ = {live_.count - 1, live_.weight - entry.weight};
    retired_ = {retired_.count + 1, retired_.weight + entry.weight};
  }
}

void Baselines::evict(FramePool& pool) {
  const auto is_over = [&](const Load& load) {
    return load.weight > budget_ || load.count > max_frames;
  };
  const auto has_more = [&] { return is_over(live_) || is_over(retired_); };
  if (has_more())
    erase_if(pool, [&](const Entry& entry) { return is_over(load_of(entry)); }, has_more);
}

void Baselines::prefetch_acknowledged() const noexcept {
  for (std::size_t i = entries_.size(); i-- > 0;) {
    if (entries_[i].acknowledged && entries_[i].frame) {
      entries_[i].frame->prefetch();
      return;
    }
  }
}

std::size_t Baselines::memory_used() const noexcept {
  std::size_t bytes = entries_.capacity() * sizeof(Entry);
  for (const Entry& entry : entries_) bytes += entry.frame ? entry.frame->memory_used() : 0;
  return bytes;
}

}  // namespace tightwire
