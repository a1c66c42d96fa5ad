#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "codec/bits/bytes.hpp"

namespace tightwire {

enum class Transport : std::uint8_t { bare, enet, enet_checksum, kcp };

/// As a profile spells it.
[[nodiscard]] constexpr std::string_view name_of(Transport transport) noexcept {
  return std::array{"", "enet", "enet_checksum", "kcp"}[static_cast<std::size_t>(transport)];
}

/// The transport whose headers account for every byte of most of the datagrams.
[[nodiscard]] Transport guess_transport(std::span<const Bytes> datagrams);

/// What the game itself sent, leaving out fragments and the transport's own commands.
[[nodiscard]] std::vector<Bytes> payloads_of(Transport transport, std::span<const Bytes> datagrams);

}  // namespace tightwire
