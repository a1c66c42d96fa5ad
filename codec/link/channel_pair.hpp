#pragma once

#include "codec/link/channel.hpp"

namespace tightwire {

/// A link's channel, and the one that it replaced, whose packets may still be on their way.
struct ChannelPair {
  void replace(Agreement agreement, Direction sends, PacketSizes sizes) {
    if (current && (!previous || current->highest_received() != 0)) previous = std::move(current);
    current = std::make_unique<Channel>(std::move(agreement), sends, sizes);
  }

  /// Needs a current channel.
  [[nodiscard]] Channel::Received receive(Bytes packet, Io& io) {
    if (previous && current->highest_received() >= Channel::overlap) previous.reset();
    if (!previous) return current->receive(packet, io);
    if (has_marker(packet, Marker::wide) || has_marker(packet, Marker::demand)) {
      const Channel::Received received = current->receive(packet, io);
      if (received.verdict != Verdict::failed_check) return received;
    }
    return previous->receive(packet, io);
  }

  std::unique_ptr<Channel> current, previous;
};

}  // namespace tightwire
