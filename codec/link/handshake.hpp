#pragma once

// The packets that open a link. They never change between versions (spec, "Opening").

#include <algorithm>

#include "codec/link/header.hpp"

namespace tightwire {

struct Hello {
  static constexpr std::size_t size = 75;  ///< More than a welcome, so that it amplifies nothing.
  static constexpr std::size_t max_plans = 7;

  std::uint64_t nonce = 0;
  std::uint8_t version = format_version;
  std::vector<std::uint64_t> plans;
};

/// Names one opening. The server derives the secret from it and the client's address.
struct Cookie {
  std::uint64_t issued = 0;  ///< In microseconds, on the server's clock.
  std::uint64_t nonce = 0;
  std::uint64_t plan = 0;  ///< 0 for a raw link.
  auto operator<=>(const Cookie&) const = default;
};

struct Welcome {
  Cookie cookie;
  Key secret{};
  std::uint64_t preferred_plan = 0;
  std::uint8_t version = format_version;
};

/// Goes in front of the client's packets until the server answers.
struct Open {
  static constexpr std::size_t size = 50;

  Cookie cookie;
  Key token{};  ///< The client's own secret, the same in all of its openings.
  bool replaces_another = false;
};

/// A reset echoes this many of a packet's last bytes, or all but one of a shorter packet.
inline constexpr std::size_t max_echo_size = 8;

[[nodiscard]] ByteBuffer write_hello(const Hello& hello);
[[nodiscard]] std::optional<Hello> read_hello(Bytes packet);

[[nodiscard]] ByteBuffer write_welcome(const Welcome& welcome);
[[nodiscard]] std::optional<Welcome> read_welcome(Bytes packet) noexcept;

[[nodiscard]] ByteBuffer write_open(const Open& open, const Key& secret);

/// Reads the front of a packet. It proves nothing until `is_sealed` holds too.
[[nodiscard]] std::optional<Open> read_open(Bytes packet) noexcept;
[[nodiscard]] bool is_sealed(Bytes open_packet, const Key& secret) noexcept;

[[nodiscard]] inline Bytes echo_of(Bytes packet) noexcept {
  return packet.last(std::min(max_echo_size, packet.size() - 1));
}

}  // namespace tightwire
