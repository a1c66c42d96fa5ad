#pragma once

#include <map>

#include "codec/link/channel_pair.hpp"
#include "codec/link/handshake.hpp"
#include "tools/capture/capture.hpp"

namespace tightwire {

/// Follows the links in a capture of the compact wire, and decodes what their receivers would. It
/// learns each link's secret from its handshake, so it can read no link that opened earlier.
class WireTap final : private LinkOutput, DecodingObserver {
 public:
  /// By node, and by lane or `none`.
  using Bits = std::map<std::pair<const Node*, std::uint32_t>, double>;

  struct Datagram {
    ByteBuffer bytes;
    Bits bits;  ///< Empty if it travelled raw.
  };

  struct Packet {
    std::string note;  ///< What it is, unless it just carries datagrams.
    Direction direction{};
    std::vector<Datagram> datagrams{};
  };

  explicit WireTap(std::shared_ptr<const Plan> plan);

  /// Nothing for a packet of no link that it knows.
  [[nodiscard]] std::optional<Packet> take(const CapturedDatagram& packet);

 private:
  struct Link {
    std::map<Cookie, Key> secrets;  ///< Of the welcomes that no opening has used yet.
    std::optional<Cookie> opened;
    std::array<ChannelPair, 2> receivers;  ///< By direction.
  };

  [[nodiscard]] Packet take_welcome(const Welcome& welcome, Link& link) const;
  void open(const Open& open, Link& link) const;
  [[nodiscard]] Packet decode(Link& link, Direction direction, Bytes packet);

  void on_packet(Bytes /*packet*/) override {}
  void on_datagram(Bytes datagram) override;
  void on_start(const EntropyDecoder& decoder) override;
  void on_read(const Node& node, std::uint32_t lane, const EntropyDecoder& decoder) override;

  std::shared_ptr<const Plan> plan_;
  Workspace work_;
  std::map<std::pair<Address, Address>, Link> links_;  ///< By client and server.
  std::vector<Datagram> datagrams_;
  Bits bits_;
  double bits_so_far_ = 0;
};

}  // namespace tightwire
