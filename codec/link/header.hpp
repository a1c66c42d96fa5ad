#pragma once

// The front and the check of a packet on an open link (spec, "Data packets").

#include <optional>

#include "codec/bits/siphash.hpp"
#include "codec/plan/plan.hpp"
#include "codec/transcode/memory.hpp"

namespace tightwire {

/// First bytes from this one up are not the start of a header.
enum class Marker : std::uint8_t {
  wide = 0xF0,    ///< A header follows, and the check has 64 bits.
  demand = 0xF1,  ///< The same, and the peer must use such checks from now on.
  hello = 0xF2,
  welcome = 0xF3,
  open = 0xF4,
  reset = 0xF5,
};

[[nodiscard]] inline bool has_marker(Bytes packet, Marker marker) noexcept {
  return !packet.empty() && packet[0] == static_cast<std::uint8_t>(marker);
}

enum class CheckSize : std::uint8_t { narrow, wide, demanding };

/// How many low bits of a sequence number a header has: 7, 16 or 32.
enum class Width : std::uint8_t { small, medium, large };

/// The width that a receiver can expand, when `lag` packets have been sent since one that it has.
[[nodiscard]] constexpr Width width_for(SequenceNumber lag) noexcept {
  if (lag < 64) return Width::small;
  return lag < 32768 ? Width::medium : Width::large;
}

struct Acknowledgement {
  SequenceNumber number = 0;
  Width width = Width::small;  ///< That of the packet that it names.
  unsigned run = 0;            ///< This many packets before it arrived too; 127 at most.
};

/// As read, the numbers hold their low bits only.
struct Header {
  SequenceNumber sequence = 0;
  Width width = Width::small;
  std::optional<Acknowledgement> acknowledgement;
  CheckSize check = CheckSize::narrow;
};

inline constexpr std::size_t max_header_size = 11;

[[nodiscard]] constexpr std::size_t size_of(CheckSize check) noexcept {
  return check == CheckSize::narrow ? 3 : 8;
}

/// Returns the end of the header.
std::uint8_t* write_header(const Header& header, std::uint8_t* to) noexcept;

/// Returns the body, between header and check. Nothing if the packet is too short or no data
/// packet.
[[nodiscard]] std::optional<Bytes> read_header(Bytes packet, Header& header) noexcept;

/// The number with these low bits that is nearest to `highest`, half the range back at most.
[[nodiscard]] SequenceNumber expand_sequence(const Header& header, SequenceNumber highest) noexcept;

/// The first number from `known` on with these low bits.
[[nodiscard]] SequenceNumber expand_acknowledgement(const Acknowledgement& read,
                                                    SequenceNumber known) noexcept;

/// The check of everything before it in a packet.
[[nodiscard]] inline std::uint64_t check_of(const Key& secret, Direction direction,
                                            SequenceNumber sequence, Bytes covered) noexcept {
  return siphash(secret, sequence << 1 | static_cast<std::uint64_t>(direction), covered);
}

}  // namespace tightwire
