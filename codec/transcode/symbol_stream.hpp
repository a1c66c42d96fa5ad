#pragma once

// The two sides of one interface, so that a single routine describes each part of the format. Every
// method takes the value that an encoder has, and returns the value that is on the wire.

#include <algorithm>

#include "codec/bits/entropy.hpp"
#include "codec/plan/contexts.hpp"

namespace tightwire {

/// Collects tokens, because the entropy coder must take them last to first.
class SymbolWriter {
 public:
  static constexpr bool encodes = true;

  void clear() noexcept { count_ = 0; }

  Cell symbol(Cell context, Cell value) {
    push(token::make(context, value, 0), 0);
    return value;
  }

  Cell bits(unsigned count, Cell value) {
    push(token::make(context::plain, 0, count), value);
    return value;
  }

  void bytes(std::span<std::uint8_t> content) {
    for (std::size_t at = 0; at < content.size(); at += 4) {
      const std::size_t size = std::min<std::size_t>(4, content.size() - at);
      bits(static_cast<unsigned>(8 * size),
           size == 4 ? load<Cell>(&content[at])
                     : static_cast<Cell>(load_little(&content[at], size)));
    }
  }

  /// Makes room for `more` tokens, which a kernel writes from `size()` on.
  void reserve(std::size_t more) {
    if (count_ + more > capacity_) [[unlikely]] {
      capacity_ = 2 * (count_ + more);
      tokens_.resize(capacity_);
      extras_.resize(capacity_);
    }
  }
  void advance(std::size_t more) noexcept { count_ += more; }

  [[nodiscard]] std::size_t size() const noexcept { return count_; }
  [[nodiscard]] Cell* tokens() noexcept { return tokens_.data(); }
  [[nodiscard]] Cell* extras() noexcept { return extras_.data(); }

 private:
  void push(Cell token, Cell extra) {
    reserve(1);
    tokens_[count_] = token;
    extras_[count_++] = extra;
  }

  std::vector<Cell> tokens_, extras_;
  std::size_t count_ = 0;
  std::size_t capacity_ = 0;
};

struct SymbolReader {
  static constexpr bool encodes = false;

  Cell symbol(Cell context, Cell /*unknown*/) noexcept {
    return decoder.read_symbol(model.tables[model.table_of[context]]);
  }

  Cell bits(unsigned count, Cell /*unknown*/) noexcept { return decoder.bits.read(count); }

  void bytes(std::span<std::uint8_t> content) noexcept {
    std::size_t at = 0;
    for (; at + 4 <= content.size(); at += 4) store(&content[at], decoder.bits.read(32));
    for (; at < content.size(); ++at) content[at] = static_cast<std::uint8_t>(decoder.bits.read(8));
  }

  EntropyModel model;
  EntropyDecoder decoder;
};

/// A number of at least 1 in plain bits: its bit length less one in five, then all but its top bit.
template <class Stream>
Cell code_count(Stream& stream, Cell count) {
  const unsigned top = stream.bits(5, static_cast<Cell>(std::bit_width(count | 1)) - 1);
  return Cell{1} << top | stream.bits(top, count & static_cast<Cell>(low_bits(top)));
}

}  // namespace tightwire
