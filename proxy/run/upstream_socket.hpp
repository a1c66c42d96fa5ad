#pragma once

#include "proxy/relay/network.hpp"
#include "proxy/relay/settings.hpp"
#include "proxy/run/port_book.hpp"

namespace tightwire {

/// A player's connected socket. Making one throws `std::system_error`.
class UpstreamSocket final : public Upstream {
 public:
  struct Request {
    Address client;
    Address listener;  ///< The address that the client sends to.
    Address upstream;
    Key player;
  };

  /// `book` may be null.
  UpstreamSocket(const Request& request, const Settings& settings, PortBook* book);
  UpstreamSocket(const UpstreamSocket&) = delete;
  UpstreamSocket& operator=(const UpstreamSocket&) = delete;
  ~UpstreamSocket() override;

  [[nodiscard]] const UdpSocket& socket() const noexcept { return socket_; }
  [[nodiscard]] const Request& request() const noexcept { return request_; }

  /// A connected socket keeps this address, even when the machine no longer has it.
  [[nodiscard]] const Address::Ip& source() const noexcept { return local_.ip; }

 private:
  void bind_as_client(const Address& client) const;
  void connect();
  [[nodiscard]] std::uint16_t port() const noexcept {
    return static_cast<std::uint16_t>(local_.port);
  }

  UdpSocket socket_;
  Request request_;
  Address local_;
  PortBook* book_;
  Time hold_time_;
};

/// A PROXY protocol version 2 header for a datagram.
[[nodiscard]] ByteBuffer proxy_protocol_header(const Address& source, const Address& destination);

}  // namespace tightwire
