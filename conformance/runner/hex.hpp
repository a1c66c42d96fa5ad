#pragma once

#include <string>

#include "codec/bits/bytes.hpp"

namespace tightwire {

/// Lower-case hex, or `-` for no bytes.
[[nodiscard]] std::string to_hex(Bytes bytes);

/// Throws `std::invalid_argument`.
[[nodiscard]] ByteBuffer from_hex(std::string_view text);

[[nodiscard]] std::vector<std::string_view> split_words(std::string_view line);

}  // namespace tightwire
