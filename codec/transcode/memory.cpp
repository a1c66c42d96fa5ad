#include "codec/transcode/memory.hpp"

#include <algorithm>

#include "codec/bits/siphash.hpp"

namespace tightwire {
namespace {

/// A slot is not overwritten while a late packet may still recall it.
constexpr SequenceNumber protected_packets = 128;

}  // namespace

Cell Memory::slot_of(Bytes value) noexcept {
  return static_cast<Cell>(siphash({}, 0, value) & low_bits(slot_bits));
}

Memory::Advice Memory::advise(Cell slot, Bytes value, SequenceNumber now) noexcept {
  if (index_of(slot) == 0) return Advice::remember;
  Entry& entry = entries_[index_of(slot) - 1];
  if (entry.state == Entry::pending) return Advice::literal;
  if (entry.state == Entry::acknowledged && entry.value == as_text(value)) {
    entry.recalled = now;
    return Advice::recall;
  }
  return entry.recalled != 0 && now - entry.recalled <= protected_packets ? Advice::literal
                                                                          : Advice::remember;
}

Bytes Memory::recall(Cell slot, SequenceNumber now) const noexcept {
  if (index_of(slot) == 0) return {};
  const Entry& entry = entries_[index_of(slot) - 1];
  return entry.written < now ? as_bytes(entry.value) : Bytes();
}

void Memory::remember(Bytes value, SequenceNumber now) {
  indexes_.resize(std::size_t{1} << slot_bits);
  std::uint16_t& index = indexes_[slot_of(value)];
  if (index == 0) {
    entries_.emplace_back();
    index = static_cast<std::uint16_t>(entries_.size());
  }
  Entry& entry = entries_[index - 1];
  if (entry.written > now) return;
  text_size_ += value.size() - entry.value.size();
  entry.value = as_text(value);
  entry.written = now;
  entry.recalled = 0;
  entry.state = Entry::pending;
  oldest_pending_ = std::min(oldest_pending_, now);
}

void Memory::acknowledge(SequenceNumber first, SequenceNumber last) noexcept {
  if (last < oldest_pending_) return;
  oldest_pending_ = ~SequenceNumber{0};
  for (Entry& entry : entries_) {
    if (entry.state != Entry::pending) continue;
    if (entry.written > last) {
      oldest_pending_ = std::min(oldest_pending_, entry.written);
    } else {
      entry.state = entry.written >= first ? Entry::acknowledged : Entry::lost;
    }
  }
}

}  // namespace tightwire
