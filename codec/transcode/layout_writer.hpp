#pragma once

#include <optional>

#include "codec/transcode/message_writer.hpp"

namespace tightwire {

inline constexpr std::size_t datagram_buffer_size = max_datagram_size + MessageWriter::overrun;

/// Writes `sheets` into a buffer of `datagram_buffer_size`: the mirror image of `scan_datagram`.
/// Gives nothing if the result is too long, for a datagram or for one of its own length fields.
[[nodiscard]] std::optional<Bytes> write_datagram(Sheets& sheets, const Frame& frame,
                                                  std::uint8_t* buffer) noexcept;

}  // namespace tightwire
