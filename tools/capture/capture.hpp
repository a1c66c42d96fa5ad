#pragma once

#include <functional>

#include "codec/link/io.hpp"
#include "proxy/net/address.hpp"

namespace tightwire {

struct CapturedDatagram {
  Time time;
  Address source, destination;
  Bytes payload;
};

struct CaptureSummary {
  std::size_t datagrams = 0;
  std::size_t cut_short = 0;   ///< By the snap length.
  std::size_t incomplete = 0;  ///< IP fragments without their others.
  bool ends_early = false;
};

/// Streams the whole UDP datagrams of a pcap or pcapng file, or of standard input for `-`. Warns on
/// standard error of what it had to leave out. Throws an `InputError` if it is no capture.
CaptureSummary read_capture(const std::string& path,
                            const std::function<void(const CapturedDatagram&)>& take);

/// A datagram between the game's server and one of its clients.
struct GameDatagram {
  Time time;
  std::uint64_t flow;  ///< Numbers the clients from 0, in the order that they appear.
  Direction direction;
  Bytes payload;
};

/// The plan's `server_port`, which tells a capture's directions apart. Throws if it has none.
[[nodiscard]] std::uint16_t server_port_of(const Plan& plan);

/// Streams the datagrams of one server port, on a clock that never runs back. Returns a fingerprint
/// of that traffic, and throws if there is none.
std::uint64_t read_game_traffic(const std::string& path, std::uint16_t server_port,
                                const std::function<void(const GameDatagram&)>& take);

}  // namespace tightwire
