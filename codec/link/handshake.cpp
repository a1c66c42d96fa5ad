#include "codec/link/handshake.hpp"

namespace tightwire {
namespace {

constexpr std::size_t welcome_size = 58;

/// No data packet has this in the place of its number.
constexpr std::uint64_t seal_domain = 0;

/// A marker, words, a tail, and a seal over them all.
ByteBuffer write_sealed(Marker marker, std::span<const std::uint64_t> words, Bytes tail,
                        const Key& key) {
  ByteBuffer packet(1 + 8 * words.size() + tail.size() + 8);
  std::uint8_t* to = packet.data();
  *to++ = static_cast<std::uint8_t>(marker);
  for (const std::uint64_t word : words) to = store_little(to, word, 8);
  to = copy_bytes(to, tail);
  store(to, siphash(key, seal_domain, {packet.data(), to}));
  return packet;
}

bool has_seal(Bytes packet, const Key& key) noexcept {
  return siphash(key, seal_domain, packet.first(packet.size() - 8)) ==
         load<std::uint64_t>(packet.last(8).data());
}

std::uint64_t word_of(Bytes packet, std::size_t index) noexcept {
  return load<std::uint64_t>(&packet[1 + 8 * index]);
}

Cookie cookie_of(Bytes packet) noexcept {
  return {word_of(packet, 0), word_of(packet, 1), word_of(packet, 2)};
}

}  // namespace

ByteBuffer write_hello(const Hello& hello) {
  std::array<std::uint64_t, 1 + Hello::max_plans> words{hello.nonce};
  std::copy_n(hello.plans.begin(), std::min(hello.plans.size(), Hello::max_plans),
              words.begin() + 1);
  return write_sealed(Marker::hello, words, std::array<std::uint8_t, 2>{hello.version, 0}, {});
}

std::optional<Hello> read_hello(Bytes packet) {
  if (packet.size() != Hello::size || !has_marker(packet, Marker::hello) || !has_seal(packet, {}))
    return std::nullopt;
  Hello hello{word_of(packet, 0), packet[Hello::size - 10], {}};
  for (std::size_t i = 1; i <= Hello::max_plans; ++i) {
    if (word_of(packet, i) != 0) hello.plans.push_back(word_of(packet, i));
  }
  return hello;
}

ByteBuffer write_welcome(const Welcome& welcome) {
  const Cookie& cookie = welcome.cookie;
  return write_sealed(Marker::welcome,
                      std::array{cookie.issued, cookie.nonce, cookie.plan, welcome.secret[0],
                                 welcome.secret[1], welcome.preferred_plan},
                      {&welcome.version, 1}, {});
}

std::optional<Welcome> read_welcome(Bytes packet) noexcept {
  if (packet.size() != welcome_size || !has_marker(packet, Marker::welcome) ||
      !has_seal(packet, {}))
    return std::nullopt;
  return Welcome{cookie_of(packet),
                 {word_of(packet, 3), word_of(packet, 4)},
                 word_of(packet, 5),
                 packet[welcome_size - 9]};
}

ByteBuffer write_open(const Open& open, const Key& secret) {
  const Cookie& cookie = open.cookie;
  const std::uint8_t flags = open.replaces_another ? 1 : 0;
  return write_sealed(
      Marker::open,
      std::array{cookie.issued, cookie.nonce, cookie.plan, open.token[0], open.token[1]},
      {&flags, 1}, secret);
}

std::optional<Open> read_open(Bytes packet) noexcept {
  if (packet.size() < Open::size || !has_marker(packet, Marker::open)) return std::nullopt;
  return Open{cookie_of(packet),
              {word_of(packet, 3), word_of(packet, 4)},
              (packet[Open::size - 9] & 1) != 0};
}

bool is_sealed(Bytes open_packet, const Key& secret) noexcept {
  return has_seal(open_packet.first(Open::size), secret);
}

}  // namespace tightwire
