#pragma once

#include "codec/bits/bytes.hpp"

namespace tightwire {

inline constexpr std::size_t max_varint_size = 10;

struct Varint {
  const std::uint8_t* next;  ///< Null when the input ends first or runs past ten bytes.
  std::uint64_t value;
  bool canonical;  ///< Whether `write_varint` would give the same bytes.
};

[[nodiscard, gnu::always_inline]] inline Varint read_varint(const std::uint8_t* at,
                                                            const std::uint8_t* end) noexcept {
  if (at < end && *at < 0x80) [[likely]] {
    return {at + 1, *at, true};
  }
  std::uint64_t value = 0;
  for (unsigned shift = 0; shift < 64 && at < end; shift += 7) {
    const std::uint8_t byte = *at++;
    value |= std::uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return {at, value, byte != 0 && (shift < 63 || byte == 1)};
  }
  return {nullptr, 0, false};
}

inline std::uint8_t* write_varint(std::uint8_t* to, std::uint64_t value) noexcept {
  for (; value >= 0x80; value >>= 7) *to++ = static_cast<std::uint8_t>(value | 0x80);
  *to++ = static_cast<std::uint8_t>(value);
  return to;
}

[[nodiscard]] constexpr std::size_t varint_size(std::uint64_t value) noexcept {
  return (static_cast<std::size_t>(std::bit_width(value | 1)) + 6) / 7;
}

[[nodiscard]] constexpr std::uint64_t zigzag(std::uint64_t value) noexcept {
  return value << 1 ^ (0 - (value >> 63));
}

[[nodiscard]] constexpr std::uint64_t unzigzag(std::uint64_t value) noexcept {
  return value >> 1 ^ (0 - (value & 1));
}

[[nodiscard]] constexpr std::uint64_t sign_extend(Cell value) noexcept {
  return static_cast<std::uint64_t>(std::int64_t{static_cast<std::int32_t>(value)});
}

}  // namespace tightwire
