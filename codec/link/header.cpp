#include "codec/link/header.hpp"

namespace tightwire {
namespace {

constexpr unsigned bits_of(Width width) noexcept {
  return width == Width::small ? 7 : 8U << static_cast<unsigned>(width);
}

constexpr std::size_t bytes_of(Width width) noexcept {
  return std::size_t{1} << static_cast<unsigned>(width);
}

constexpr unsigned long_form = 0xE0;
constexpr unsigned no_acknowledgement = 3;

}  // namespace

std::uint8_t* write_header(const Header& header, std::uint8_t* to) noexcept {
  if (header.check != CheckSize::narrow) {
    *to++ =
        static_cast<std::uint8_t>(header.check == CheckSize::wide ? Marker::wide : Marker::demand);
  }
  const std::optional<Acknowledgement>& ack = header.acknowledgement;
  const std::uint64_t sequence = header.sequence & low_bits(bits_of(header.width));
  const std::uint64_t number = ack ? ack->number & low_bits(bits_of(ack->width)) : 0;
  if (header.width == Width::small && !ack) return store_big(to, sequence, 1);
  if (header.width == Width::small && ack->width == Width::small) {
    if (ack->run == 0) return store_big(to, 0x8000 | sequence << 7 | number, 2);
    return store_big(to, 0xC00000 | sequence << 14 | number << 7 | ack->run, 3);
  }
  *to++ = static_cast<std::uint8_t>(long_form | static_cast<unsigned>(header.width) << 2 |
                                    (ack ? static_cast<unsigned>(ack->width) : no_acknowledgement));
  to = store_big(to, sequence, bytes_of(header.width));
  return ack ? store_big(store_big(to, number, bytes_of(ack->width)), ack->run, 1) : to;
}

std::optional<Bytes> read_header(Bytes packet, Header& header) noexcept {
  header = {};
  if (has_marker(packet, Marker::wide)) header.check = CheckSize::wide;
  if (has_marker(packet, Marker::demand)) header.check = CheckSize::demanding;
  if (header.check != CheckSize::narrow) packet = packet.subspan(1);
  if (packet.size() <= size_of(header.check)) return std::nullopt;
  Bytes rest = packet.first(packet.size() - size_of(header.check));
  bool is_short = false;
  const auto take = [&](std::size_t size) {
    is_short |= size > rest.size();
    if (is_short) return std::uint64_t{0};
    const std::uint64_t value = load_big(rest.data(), size);
    rest = rest.subspan(size);
    return value;
  };

  const unsigned first = rest[0];
  if (first < 0x80) {
    header.sequence = take(1);
  } else if (first < long_form) {
    const std::uint64_t bits = first < 0xC0 ? take(2) << 7 : take(3);
    header.sequence = bits >> 14 & 127;
    header.acknowledgement = {bits >> 7 & 127, Width::small, static_cast<unsigned>(bits & 127)};
  } else {
    if (take(1) >> 2 > (long_form >> 2) + static_cast<unsigned>(Width::large)) return std::nullopt;
    header.width = static_cast<Width>(first >> 2 & 3);
    header.sequence = take(bytes_of(header.width));
    if ((first & 3) != no_acknowledgement) {
      const auto width = static_cast<Width>(first & 3);
      header.acknowledgement = {take(bytes_of(width)), width, static_cast<unsigned>(take(1) & 127)};
    }
  }
  return is_short ? std::nullopt : std::optional(rest);
}

SequenceNumber expand_sequence(const Header& header, SequenceNumber highest) noexcept {
  const std::uint64_t mask = low_bits(bits_of(header.width));
  const std::uint64_t half = mask / 2 + 1;
  const SequenceNumber lowest = highest > half ? highest - half : 0;
  return lowest + ((header.sequence - lowest) & mask);
}

SequenceNumber expand_acknowledgement(const Acknowledgement& read, SequenceNumber known) noexcept {
  return known + ((read.number - known) & low_bits(bits_of(read.width)));
}

}  // namespace tightwire
