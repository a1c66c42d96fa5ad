#pragma once

// Values as users type them. Each `_flag` function throws an `InputError` that names the flag.

#include "codec/link/io.hpp"
#include "proxy/net/address.hpp"

namespace tightwire {

/// Takes a number and a unit, as in `250ms`, `1.5s` or `2m`. Throws `std::invalid_argument`.
[[nodiscard]] Time parse_duration(const std::string& text);

[[nodiscard]] Time duration_flag(const char* flag, const std::string& text);

/// Takes `5%` or `0.05`, below the whole.
[[nodiscard]] double share_flag(const char* flag, const std::string& text);

[[nodiscard]] Address address_flag(const char* flag, const std::string& text);

}  // namespace tightwire
