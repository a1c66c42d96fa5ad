#pragma once

#include "codec/bits/bytes.hpp"

namespace tightwire {

/// Reads bits, lowest first. The buffer must be readable for `overread` bytes past its end. Reading
/// on past the end gives arbitrary bits and is safe; the caller asks `overran` once, at the end.
struct BitReader {
  static constexpr std::size_t overread = 8;

  const std::uint8_t* data = nullptr;
  std::size_t size = 0;      ///< In bytes.
  std::size_t position = 0;  ///< In bits.

  /// At least the next 57 bits.
  [[nodiscard, gnu::always_inline]] std::uint64_t peek() const noexcept {
    const std::size_t byte = position / 8;
    return load<std::uint64_t>(data + (byte < size ? byte : size)) >> position % 8;
  }

  /// Takes up to 32 bits.
  [[gnu::always_inline]] std::uint32_t read(unsigned count) noexcept {
    const auto value = static_cast<std::uint32_t>(peek() & low_bits(count));
    position += count;
    return value;
  }

  [[nodiscard]] bool overran() const noexcept { return position > size * 8; }
  [[nodiscard]] std::size_t bytes_read() const noexcept { return (position + 7) / 8; }
};

}  // namespace tightwire
