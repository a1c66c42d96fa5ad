#include "tools/capture/ip_reader.hpp"

#include <algorithm>

namespace tightwire {
namespace {

constexpr std::size_t udp_header_size = 8;
constexpr std::size_t most_waiting = 512;
constexpr std::size_t most_parts = 256;
constexpr Time longest_wait = std::chrono::seconds(30);

}  // namespace

std::optional<CapturedDatagram> IpReader::read(Bytes packet, Time time) {
  if (packet.empty() || lacks_header(packet)) return std::nullopt;
  std::optional<Segment> segment = packet[0] >> 4 == 4 ? read_v4(packet) : read_v6(packet);
  if (!segment || ((segment->has_more || segment->offset != 0) && !join(*segment, time)))
    return std::nullopt;
  const Bytes udp = segment->payload;
  const std::size_t size = udp.size() >= udp_header_size ? load_big(&udp[4], 2) : 0;
  if (size < udp_header_size || size > udp.size() || size - udp_header_size > max_datagram_size)
    return std::nullopt;
  segment->source.port = static_cast<std::uint32_t>(load_big(udp.data(), 2));
  segment->destination.port = static_cast<std::uint32_t>(load_big(&udp[2], 2));
  return CapturedDatagram{time, segment->source, segment->destination,
                          udp.subspan(udp_header_size, size - udp_header_size)};
}

std::optional<IpReader::Segment> IpReader::read_v4(Bytes packet) {
  if (packet[9] != IPPROTO_UDP) return std::nullopt;
  const std::size_t header_size = std::size_t{4} * (packet[0] & 15U);
  const std::size_t size = load_big(&packet[2], 2);
  summary_.cut_short += size > packet.size() ? 1 : 0;
  if (header_size < 20 || size < header_size || size > packet.size()) return std::nullopt;
  const std::size_t fragment = load_big(&packet[6], 2);
  return Segment{{Address::mapped(load<in_addr>(&packet[12]))},
                 {Address::mapped(load<in_addr>(&packet[16]))},
                 packet.subspan(header_size, size - header_size),
                 load<std::uint16_t>(&packet[4]),
                 (fragment & 0x1FFF) * 8,
                 (fragment & 0x2000) != 0};
}

std::optional<IpReader::Segment> IpReader::read_v6(Bytes packet) {
  if (packet[0] >> 4 != 6) return std::nullopt;
  const std::size_t size = load_big(&packet[4], 2);
  const bool is_cut = 40 + size > packet.size();
  Segment segment{{load<Address::Ip>(&packet[8])},
                  {load<Address::Ip>(&packet[24])},
                  packet.subspan(40, std::min(size, packet.size() - 40))};
  for (std::uint8_t next = packet[6]; next != IPPROTO_UDP;) {
    const Bytes header = segment.payload;
    const bool is_extension = next == IPPROTO_HOPOPTS || next == IPPROTO_ROUTING ||
                              next == IPPROTO_DSTOPTS || next == IPPROTO_FRAGMENT;
    summary_.cut_short += is_extension && header.size() < 8 && is_cut ? 1 : 0;
    if (!is_extension || header.size() < 8) return std::nullopt;
    if (next == IPPROTO_FRAGMENT) {
      segment.offset = load_big(&header[2], 2) & 0xFFF8;
      segment.has_more = (header[3] & 1) != 0;
      segment.id = load<std::uint32_t>(&header[4]);
    }
    segment.payload = header.subspan(
        std::min<std::size_t>(header.size(), next == IPPROTO_FRAGMENT ? 8 : 8 + 8 * header[1]));
    next = header[0];
  }
  summary_.cut_short += is_cut ? 1 : 0;
  return is_cut ? std::nullopt : std::optional(segment);
}

bool IpReader::join(Segment& segment, Time time) {
  if (waiting_.size() == most_waiting) {
    waiting_.erase(std::ranges::min_element(
        waiting_, {}, [](const auto& entry) { return entry.second.started; }));
    ++summary_.incomplete;
  }
  const auto found =
      waiting_.try_emplace({segment.source, segment.destination, segment.id}, Partial{time}).first;
  Partial& partial = found->second;
  if (time - partial.started > longest_wait ||
      partial.parts.size() == most_parts) {  // Its id has come round again.
    partial = {time};
    ++summary_.incomplete;
  }
  partial.parts[segment.offset].assign(segment.payload.begin(), segment.payload.end());
  if (!segment.has_more) partial.size = segment.offset + segment.payload.size();

  std::size_t covered = 0;
  for (const auto& [offset, bytes] : partial.parts) {
    if (offset != covered) return false;
    covered += bytes.size();
  }
  if (covered != partial.size) return false;
  joined_.clear();
  for (const auto& [offset, bytes] : partial.parts)
    joined_.insert(joined_.end(), bytes.begin(), bytes.end());
  segment.payload = joined_;
  waiting_.erase(found);
  return true;
}

}  // namespace tightwire
