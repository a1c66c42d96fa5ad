#pragma once

#include <charconv>
#include <stdexcept>
#include <string>

#include "codec/bits/bytes.hpp"

namespace tightwire {

/// Lower-case hex, or `-` for no bytes.
[[nodiscard]] inline std::string to_hex(Bytes bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  text.reserve(2 * bytes.size());
  for (const std::uint8_t byte : bytes) {
    text += digits[byte >> 4];
    text += digits[byte & 15];
  }
  return bytes.empty() ? "-" : text;
}

/// Throws `std::invalid_argument`.
[[nodiscard]] inline ByteBuffer from_hex(std::string_view text) {
  if (text == "-") return {};
  ByteBuffer bytes(text.size() / 2);
  bool is_hex = text.size() % 2 == 0;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const char* const pair = &text[2 * i];
    is_hex &= std::from_chars(pair, pair + 2, bytes[i], 16).ptr == pair + 2;
  }
  if (!is_hex) throw std::invalid_argument("bytes that are not hex");
  return bytes;
}

}  // namespace tightwire
