#pragma once

#include <string>

#include "codec/bits/bytes.hpp"

namespace tightwire {

/// A packet's number in its direction of a link, counted from 1.
using SequenceNumber = std::uint64_t;

/// Texts and wide ids that one direction of a link has lately carried (spec, "Memory"). A value
/// lives in the slot that its hash names, and is recalled only once its packet is acknowledged.
class Memory {
 public:
  static constexpr unsigned slot_bits = 9;
  static constexpr std::size_t shortest = 3;
  static constexpr std::size_t longest = 128;

  enum class Advice : std::uint8_t { literal, remember, recall };

  [[nodiscard]] static Cell slot_of(Bytes value) noexcept;

  /// How the sender should send a value in packet `now`.
  [[nodiscard]] Advice advise(Cell slot, Bytes value, SequenceNumber now) noexcept;

  /// The receiver's value for a recall in packet `now`. Empty if there is none that old.
  [[nodiscard]] Bytes recall(Cell slot, SequenceNumber now) const noexcept;

  /// Stores a value that packet `now` carries, unless a later packet has filled its slot.
  void remember(Bytes value, SequenceNumber now);

  /// Tells the sender that packets `first` to `last` arrived. Earlier ones are taken as lost.
  void acknowledge(SequenceNumber first, SequenceNumber last) noexcept;

  [[nodiscard]] std::size_t memory_used() const noexcept {
    return indexes_.size() * sizeof(std::uint16_t) + entries_.capacity() * sizeof(Entry) +
           text_size_;
  }

 private:
  struct Entry {
    std::string value;
    SequenceNumber written = 0;
    SequenceNumber recalled = 0;
    enum : std::uint8_t { pending, acknowledged, lost } state = pending;
  };

  [[nodiscard]] std::size_t index_of(Cell slot) const noexcept {
    return indexes_.empty() ? 0 : indexes_[slot];
  }

  std::vector<std::uint16_t> indexes_;  ///< For each slot, its entry counted from 1.
  std::vector<Entry> entries_;
  std::size_t text_size_ = 0;
  SequenceNumber oldest_pending_ = ~SequenceNumber{0};
};

}  // namespace tightwire
