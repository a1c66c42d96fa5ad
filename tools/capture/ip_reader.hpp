#pragma once

#include <map>

#include "tools/capture/capture.hpp"

namespace tightwire {

/// Takes UDP datagrams out of IPv4 and IPv6 packets, and joins IP fragments.
class IpReader {
 public:
  explicit IpReader(CaptureSummary& summary) noexcept : summary_(summary) {}

  /// The datagram that a packet holds or completes, which lasts until the next call.
  [[nodiscard]] std::optional<CapturedDatagram> read(Bytes packet, Time time);

  /// Whether a packet ends within its fixed IP header.
  [[nodiscard]] static bool lacks_header(Bytes packet) noexcept {
    return !packet.empty() && packet.size() < (packet[0] >> 4 == 4 ? 20U : 40U);
  }

  /// Counts the fragments that are still waiting.
  void finish() noexcept { summary_.incomplete += waiting_.size(); }

 private:
  /// The payload of an IP packet that carries UDP.
  struct Segment {
    Address source, destination;
    Bytes payload;
    std::uint32_t id = 0;
    std::size_t offset = 0;
    bool has_more = false;
  };

  struct Partial {
    Time started;
    std::map<std::size_t, ByteBuffer> parts{};  ///< By offset.
    std::size_t size = 0;                       ///< Known once the last part has come.
  };

  [[nodiscard]] std::optional<Segment> read_v4(Bytes packet);
  [[nodiscard]] std::optional<Segment> read_v6(Bytes packet);
  [[nodiscard]] bool join(Segment& segment, Time time);

  CaptureSummary& summary_;
  std::map<std::tuple<Address, Address, std::uint32_t>, Partial> waiting_;
  ByteBuffer joined_;
};

}  // namespace tightwire
