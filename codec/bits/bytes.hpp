#pragma once

#include <bit>
#include <cfloat>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#if defined(__FAST_MATH__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error "Tightwire needs exact IEEE 754 arithmetic: build it without -ffast-math."
#endif
static_assert(FLT_EVAL_METHOD == 0, "Tightwire needs each float step rounded: use SSE, not x87.");
static_assert(std::endian::native == std::endian::little, "Tightwire needs a little-endian CPU.");

namespace tightwire {

using Bytes = std::span<const std::uint8_t>;
using ByteBuffer = std::vector<std::uint8_t>;

/// One 32-bit value of a datagram. Arithmetic on cells wraps.
using Cell = std::uint32_t;

[[nodiscard]] inline Bytes as_bytes(std::string_view text) noexcept {
  return {reinterpret_cast<const std::uint8_t*>(text.data()), text.size()};
}

[[nodiscard]] inline std::string_view as_text(Bytes bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// Reads a little-endian value at any alignment.
template <class T>
[[nodiscard, gnu::always_inline]] inline T load(const void* from) noexcept {
  T value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <class T>
[[gnu::always_inline]] inline void store(void* to, T value) noexcept {
  std::memcpy(to, &value, sizeof value);
}

/// Like `memcpy`, but an empty span may be null. Returns the end of the copy.
inline std::uint8_t* copy_bytes(std::uint8_t* to, Bytes from) noexcept {
  if (!from.empty()) std::memcpy(to, from.data(), from.size());
  return to + from.size();
}

[[nodiscard]] inline std::uint64_t load_little(const std::uint8_t* from,
                                               std::size_t size) noexcept {
  std::uint64_t value = 0;
  while (size-- > 0) value = value << 8 | from[size];
  return value;
}

inline std::uint8_t* store_little(std::uint8_t* to, std::uint64_t value,
                                  std::size_t size) noexcept {
  for (; size > 0; --size, value >>= 8) *to++ = static_cast<std::uint8_t>(value);
  return to;
}

[[nodiscard]] inline std::uint64_t load_big(const std::uint8_t* from, std::size_t size) noexcept {
  std::uint64_t value = 0;
  for (; size > 0; --size) value = value << 8 | *from++;
  return value;
}

inline std::uint8_t* store_big(std::uint8_t* to, std::uint64_t value, std::size_t size) noexcept {
  while (size-- > 0) *to++ = static_cast<std::uint8_t>(value >> (8 * size));
  return to;
}

/// The lowest `count` bits set, for a count below 64.
[[nodiscard, gnu::always_inline]] constexpr std::uint64_t low_bits(unsigned count) noexcept {
  return (std::uint64_t{1} << count) - 1;
}

/// Makes a reused buffer hold at least `size` elements. It never shrinks, so a warm one is free.
template <class T>
inline T* room_for(std::vector<T>& buffer, std::size_t size) {
  if (buffer.size() < size) [[unlikely]] {
    buffer.reserve(size + size / 8);
    buffer.resize(buffer.capacity());
  }
  return buffer.data();
}

}  // namespace tightwire
