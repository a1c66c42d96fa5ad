#include "codec/link/piece.hpp"

namespace tightwire {

// Lowest bit first: 0 and three bits of age; 10 and five bits; 110, any age and an index; 1110.

Preamble name_baseline(std::optional<FrameId> baseline, SequenceNumber now) noexcept {
  if (!baseline) return {0b0111, 4};
  const std::uint64_t age = now - baseline->packet();
  if (baseline->piece() == 0 && age <= 8) return {(age - 1) << 1, 4};
  if (baseline->piece() == 0 && age <= 40) return {(age - 9) << 2 | 0b01, 7};
  Preamble preamble{0b011, 3};
  const auto append = [&](std::uint64_t number, unsigned length_bits) {
    const auto top = static_cast<unsigned>(std::bit_width(number)) - 1;
    preamble.bits |= (top | (number & low_bits(top)) << length_bits) << preamble.count;
    preamble.count += length_bits + top;
  };
  append(age, 5);
  append(baseline->piece() + 1, 4);
  return preamble;
}

std::optional<FrameId> read_baseline_name(BitReader& bits, SequenceNumber now) noexcept {
  if (bits.read(1) == 0) return FrameId{now - 1 - bits.read(3), 0};
  if (bits.read(1) == 0) return FrameId{now - 9 - bits.read(5), 0};
  if (bits.read(1) != 0) {
    bits.read(1);
    return std::nullopt;
  }
  const auto number = [&](unsigned length_bits) {
    const unsigned top = bits.read(length_bits);
    return Cell{1} << top | bits.read(top);
  };
  const SequenceNumber age = number(5);
  return FrameId{now - age, number(4) - 1};
}

}  // namespace tightwire
