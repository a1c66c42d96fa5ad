#pragma once

#include <map>

#include "tools/init/message_reader.hpp"

namespace tightwire {

/// An unsigned number at a fixed place in a header.
struct HeaderNumber {
  [[nodiscard]] std::uint64_t read(Bytes payload) const noexcept {
    return (is_big_endian ? load_big : load_little)(&payload[at], size);
  }

  std::size_t at = 0;
  std::size_t size = 1;
  bool is_big_endian = false;
};

/// A header of fixed size, which may be empty, and then one message.
struct FramingGuess {
  /// Null if the payload has no known type.
  [[nodiscard]] const MessageType* message_of(Bytes payload) const;

  std::size_t header_size = 0;
  std::optional<HeaderNumber> type{}, length{};
  bool length_includes_header = false;
  /// By the value of `type`, or under 0 without one. Each lists the messages that fit equally well.
  /// Empty if nothing fits.
  std::map<std::uint64_t, MessageTypes> cases{};
  std::size_t score = 0;  ///< The sum of `MessageReader::score`.
  double share = 0;       ///< Of the payloads, those that fit.
};

/// The framing under which the candidates explain the most fields of the payloads.
[[nodiscard]] FramingGuess guess_framing(std::span<const Bytes> payloads,
                                         const MessageTypes& candidates);

}  // namespace tightwire
