#include "tools/init/transport_guess.hpp"

#include <algorithm>
#include <array>

namespace tightwire {
namespace {

struct EnetCommand {
  std::size_t size;
  std::size_t length_at = 0;  ///< 0 if no data follows.
  bool is_whole = false;
};

/// By command number, from 1.
constexpr std::array<EnetCommand, 12> enet_commands{{{8},
                                                     {48},
                                                     {44},
                                                     {8},
                                                     {4},
                                                     {6, 4, true},
                                                     {8, 6, true},
                                                     {24, 6},
                                                     {8, 6, true},
                                                     {12},
                                                     {16},
                                                     {24, 6}}};

bool unwrap_enet(Bytes rest, std::size_t checksum_size, std::vector<Bytes>& payloads) {
  constexpr std::uint8_t has_time = 0x80;
  constexpr std::uint8_t is_compressed = 0x40;
  if (rest.size() < 6 + checksum_size || (rest[0] & is_compressed) != 0) return false;
  rest = rest.subspan(((rest[0] & has_time) != 0 ? 4 : 2) + checksum_size);
  while (!rest.empty()) {
    const std::size_t number = rest[0] & 0x3FU;
    if (number == 0 || number > enet_commands.size()) return false;
    const EnetCommand& command = enet_commands[number - 1];
    if (rest.size() < command.size) return false;
    const std::size_t length = command.length_at == 0 ? 0 : load_big(&rest[command.length_at], 2);
    if (rest.size() < command.size + length) return false;
    if (command.is_whole) payloads.push_back(rest.subspan(command.size, length));
    rest = rest.subspan(command.size + length);
  }
  return true;
}

bool unwrap_kcp(Bytes rest, std::vector<Bytes>& payloads) {
  constexpr std::size_t header_size = 24;
  constexpr std::uint8_t push = 81;
  constexpr std::uint8_t last_command = 84;
  do {
    if (rest.size() < header_size || rest[4] < push || rest[4] > last_command) return false;
    const std::size_t length = load_little(&rest[20], 4);
    if (rest.size() < header_size + length) return false;
    if (rest[4] == push && rest[5] == 0) payloads.push_back(rest.subspan(header_size, length));
    rest = rest.subspan(header_size + length);
  } while (!rest.empty());
  return true;
}

/// Adds the datagram's payloads if all of it fits the transport.
bool unwrap(Transport transport, Bytes datagram, std::vector<Bytes>& payloads) {
  const std::size_t before = payloads.size();
  const bool fits = transport == Transport::kcp
                        ? unwrap_kcp(datagram, payloads)
                        : unwrap_enet(datagram, transport == Transport::enet ? 0 : 4, payloads);
  if (!fits) payloads.resize(before);
  return fits;
}

}  // namespace

Transport guess_transport(std::span<const Bytes> datagrams) {
  for (const Transport transport : {Transport::kcp, Transport::enet, Transport::enet_checksum}) {
    std::vector<Bytes> payloads;
    const std::size_t fitting = std::ranges::count_if(
        datagrams, [&](Bytes datagram) { return unwrap(transport, datagram, payloads); });
    if (!payloads.empty() && 4 * fitting > 3 * datagrams.size()) return transport;
  }
  return Transport::bare;
}

std::vector<Bytes> payloads_of(Transport transport, std::span<const Bytes> datagrams) {
  if (transport == Transport::bare) return {datagrams.begin(), datagrams.end()};
  std::vector<Bytes> payloads;
  for (const Bytes datagram : datagrams) unwrap(transport, datagram, payloads);
  return payloads;
}

}  // namespace tightwire
