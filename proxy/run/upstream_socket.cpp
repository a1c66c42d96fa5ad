#include "proxy/run/upstream_socket.hpp"

#include <system_error>

namespace tightwire {
namespace {

Address any_address(int family, std::uint32_t port) {
  return {family == AF_INET ? Address::mapped({}) : Address::Ip{}, port};
}

/// Binds to a port that the socket would like, if that is free.
bool try_bind(const UdpSocket& socket, const Address& address) {
  try {
    socket.bind(address);
    return true;
  } catch (const std::system_error& error) {
    if (error.code() != std::errc::address_in_use && error.code() != std::errc::permission_denied)
      throw;
    return false;
  }
}

}  // namespace

UpstreamSocket::UpstreamSocket(const Request& request, const Settings& settings, PortBook* book)
    : socket_(request.upstream.family()),
      request_(request),
      book_(settings.transparent ? nullptr : book),
      hold_time_(settings.idle_timeout) {
  if (settings.transparent) bind_as_client(request.client);
  connect();
  if (settings.proxy_protocol) prefix = proxy_protocol_header(request.client, request.listener);
}

UpstreamSocket::~UpstreamSocket() {
  if (book_ != nullptr) book_->give_back(port(), request_.player, hold_time_);
}

void UpstreamSocket::bind_as_client(const Address& client) const {
  if (client.family() != socket_.family())
    throw std::system_error(std::make_error_code(std::errc::address_family_not_supported));
  socket_.set_option(client.is_v4() ? IPPROTO_IP : IPPROTO_IPV6,
                     client.is_v4() ? IP_TRANSPARENT : IPV6_TRANSPARENT, 1);
  if (!try_bind(socket_, client)) socket_.bind({client.ip, 0, client.scope});
}

void UpstreamSocket::connect() {
  constexpr int most_attempts = 64;
  const std::uint16_t before = book_ != nullptr ? book_->port_of(request_.player) : 0;
  if (before != 0) try_bind(socket_, any_address(socket_.family(), before));
  for (int attempt = 1;; ++attempt) {
    socket_.connect(request_.upstream);
    local_ = socket_.local_address();
    // While an upstream on this machine is down, the kernel may hand out its very port.
    const bool is_held = book_ != nullptr && port() != before && book_->is_held(port());
    if (!is_held && local_ != request_.upstream) break;
    if (attempt == most_attempts)
      throw std::system_error(std::make_error_code(std::errc::address_in_use));
    socket_ = UdpSocket(socket_.family());
  }
  if (book_ != nullptr) book_->record(port(), request_.player);
}

ByteBuffer proxy_protocol_header(const Address& source, const Address& destination) {
  constexpr std::string_view signature("\r\n\r\n\0\r\nQUIT\n", 12);
  constexpr std::uint8_t version_2_proxy = 0x21;
  constexpr std::uint8_t udp_over_ipv4 = 0x12;
  constexpr std::uint8_t udp_over_ipv6 = 0x22;
  const bool is_v4 = source.is_v4() && destination.is_v4();
  const std::size_t address_size = is_v4 ? 4 : 16;
  ByteBuffer header(signature.size() + 8 + 2 * address_size);
  std::uint8_t* to = copy_bytes(header.data(), as_bytes(signature));
  *to++ = version_2_proxy;
  *to++ = is_v4 ? udp_over_ipv4 : udp_over_ipv6;
  to = store_big(to, 2 * address_size + 4, 2);
  to = copy_bytes(copy_bytes(to, Bytes(source.ip).last(address_size)),
                  Bytes(destination.ip).last(address_size));
  store_big(store_big(to, source.port, 2), destination.port, 2);
  return header;
}

}  // namespace tightwire
