#include <utility>

#include "codec/simulate/promises.hpp"

namespace tightwire {
namespace {

using namespace std::chrono_literals;

void damage(ByteBuffer& packet, Choices& choices) {
  for (std::size_t changes = 1 + choices.below(3); changes > 0; --changes) {
    const std::size_t at = choices.below(packet.size());
    const auto place = packet.begin() + static_cast<std::ptrdiff_t>(at);
    ByteBuffer noise = choices.bytes(1 + choices.below(24));
    switch (choices.below(8)) {
      case 0: packet.resize(at + 1); break;
      case 1: packet.insert(place, noise.begin(), noise.end()); break;
      case 2:  // A piece of some other kind, in place of the body.
        noise[0] |= 0x0F;
        noise[0] &= 0x7F;
        packet.resize(std::min<std::size_t>(packet.size(), packet[0] < 0x80 ? 1 : 2));
        packet.insert(packet.end(), noise.begin(), noise.end());
        break;
      default: *place ^= static_cast<std::uint8_t>(1U << noise[0] % 8);
    }
  }
}

/// Appends the check that a receiver whose highest number is `highest` will expect.
void forge_check(ByteBuffer& packet, const Key& secret, Direction direction,
                 SequenceNumber& highest) {
  const std::size_t covered = packet.size();
  const bool is_wide = has_marker(packet, Marker::wide) || has_marker(packet, Marker::demand);
  packet.resize(covered + size_of(is_wide ? CheckSize::wide : CheckSize::narrow));
  Header header;
  if (!read_header(packet, header)) return;
  const SequenceNumber number = expand_sequence(header, highest);
  highest = std::max(highest, number);
  store_little(&packet[covered], check_of(secret, direction, number, Bytes(packet).first(covered)),
               packet.size() - covered);
}

}  // namespace

void check_hostile_peer(const std::shared_ptr<const Plan>& plan, Direction direction,
                        std::span<const ByteBuffer> datagrams, Choices& choices, Workspace& work) {
  Simulation link({plan}, {plan}, work);
  link.network.round_trip = 2ms;
  link.open();
  std::vector<ByteBuffer> packets;
  link.on_packet = [&](Direction way, Bytes packet) {
    if (way == direction) packets.emplace_back(packet.begin(), packet.end());
    return way != direction;
  };
  std::size_t delivered = 0;
  link.on_datagram = [&](Direction /*way*/, Bytes datagram) { delivered += datagram.size(); };

  SequenceNumber highest = 1;
  for (const ByteBuffer& datagram : datagrams) {
    link.send(direction, datagram);
    for (ByteBuffer& packet : std::exchange(packets, {})) {
      Header header;
      if (!read_header(packet, header)) continue;
      packet.resize(packet.size() - size_of(header.check));
      if (choices.one_in(3)) damage(packet, choices);
      forge_check(packet, link.client().welcome()->secret, direction, highest);
      delivered = 0;
      link.deliver(direction, packet);
      promise(delivered <= max_datagram_size, "one packet gave more than a datagram's bytes");
    }
    link.send(opposite(direction), Bytes());
    link.advance(2ms);
  }
  const DirectionPlan* const model = plan->model_of(direction);
  const std::size_t used = direction == Direction::to_client ? link.client().memory_used()
                                                             : link.server().link()->memory_used();
  promise(used <= 4 * (model != nullptr ? model->baseline_bytes : 0) + (1 << 20),
          "a link holds more memory than is stated");
}

}  // namespace tightwire
