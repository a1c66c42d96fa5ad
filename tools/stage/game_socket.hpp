#pragma once

#include <chrono>
#include <optional>

#include "proxy/net/udp_socket.hpp"

namespace tightwire {

/// A socket as a game would use it: one datagram at a time.
class GameSocket {
 public:
  struct Arrival {
    ByteBuffer bytes;
    Address from;
  };

  explicit GameSocket(const Address& address);

  void send(const Address& to, Bytes bytes) const;
  [[nodiscard]] std::optional<Arrival> receive(
      std::chrono::milliseconds patience = std::chrono::seconds(5)) const;

  [[nodiscard]] Address address() const { return socket_.local_address(); }
  [[nodiscard]] const UdpSocket& socket() const noexcept { return socket_; }

 private:
  UdpSocket socket_;
};

}  // namespace tightwire
