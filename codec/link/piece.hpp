#pragma once

// A packet's body is a row of pieces, each a whole number of bytes (spec, "Pieces").

#include <optional>

#include "codec/bits/entropy_kernels.hpp"
#include "codec/transcode/memory.hpp"

namespace tightwire {

inline constexpr std::size_t max_pieces = 256;

/// A piece whose first byte ends in four ones has no coded frame.
enum class PieceKind : std::uint8_t {
  raw_rest = 0x0F,   ///< A datagram, to the end of the body.
  raw = 0x1F,        ///< A datagram after its length.
  kept_rest = 0x2F,  ///< The same two, for a datagram that both ends scan and keep as a baseline.
  kept = 0x3F,
  fragment = 0x4F,  ///< Its index, the count, and that part of a longer body.
  plan_request = 0x5F,
  plan_chunk = 0x6F,
};

[[nodiscard]] constexpr bool is_coded_piece(std::uint8_t first_byte) noexcept {
  return (first_byte & 0x0F) != 0x0F;
}

/// Names a datagram: the number of its packet, or of its first fragment, and its piece's index.
class FrameId {
 public:
  FrameId() = default;
  FrameId(SequenceNumber packet, std::uint32_t piece) noexcept : both_(packet << 16 | piece) {}

  [[nodiscard]] SequenceNumber packet() const noexcept { return both_ >> 16; }
  [[nodiscard]] std::uint32_t piece() const noexcept { return both_ & 0xFFFF; }
  auto operator<=>(const FrameId&) const = default;

 private:
  std::uint64_t both_ = 0;
};

/// The oldest that a baseline may be, in packets.
inline constexpr SequenceNumber max_baseline_age = (SequenceNumber{1} << 31) - 1;

/// The start of a coded piece in packet `now`.
[[nodiscard]] Preamble name_baseline(std::optional<FrameId> baseline, SequenceNumber now) noexcept;

/// Reads that back. An age past the first packet gives a packet number that no frame has.
[[nodiscard]] std::optional<FrameId> read_baseline_name(BitReader& bits,
                                                        SequenceNumber now) noexcept;

}  // namespace tightwire
