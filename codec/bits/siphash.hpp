#pragma once

#include <array>

#include "codec/bits/bytes.hpp"

namespace tightwire {

using Key = std::array<std::uint64_t, 2>;

/// SipHash-2-4 of the eight little-endian bytes of `first` followed by `rest`.
[[nodiscard]] std::uint64_t siphash(const Key& key, std::uint64_t first, Bytes rest) noexcept;

}  // namespace tightwire
