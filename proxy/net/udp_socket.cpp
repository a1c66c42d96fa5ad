#include "proxy/net/udp_socket.hpp"

#include <fmt/format.h>
#include <linux/sock_diag.h>
#include <sys/resource.h>

#include <algorithm>
#include <system_error>

namespace tightwire {
namespace {

/// The kernel's buffers are the only queues, and these bound them. It may allow less.
constexpr int listener_buffer_size = 16 << 20;
constexpr int buffer_size = 1 << 20;

int check(int result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

UdpSocket listener(const Address& address, bool is_shared) {
  UdpSocket socket(address.family());
  if (is_shared) socket.set_option(SOL_SOCKET, SO_REUSEPORT, 1);
  socket.set_option(SOL_SOCKET, SO_RCVBUF, listener_buffer_size);
  socket.set_option(SOL_SOCKET, SO_SNDBUF, listener_buffer_size);
  if (!address.is_v4()) socket.set_option(IPPROTO_IPV6, IPV6_V6ONLY, 0);
  if (address.is_wildcard()) {
    socket.set_option(address.is_v4() ? IPPROTO_IP : IPPROTO_IPV6,
                      address.is_v4() ? IP_PKTINFO : IPV6_RECVPKTINFO, 1);
  }
  socket.bind(address);
  return socket;
}

}  // namespace

void raise_descriptor_limit() noexcept {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

UdpSocket::UdpSocket(int family)
    : descriptor_(check(socket(family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0))),
      family_(family) {
  set_option(SOL_SOCKET, SO_RCVBUF, buffer_size);
}

std::vector<UdpSocket> UdpSocket::listen(const Address& address, std::size_t count) try {
  if (count > 1) (void)listener(address, false);
  std::vector<UdpSocket> sockets;
  while (sockets.size() < count) sockets.push_back(listener(address, count > 1));
  return sockets;
} catch (const std::system_error& error) {
  throw StartError(fmt::format("cannot listen on {}: {}", address.text(), error.code().message()));
}

void UdpSocket::set_option(int level, int name, int value) const {
  check(setsockopt(descriptor(), level, name, &value, sizeof value));
}

void UdpSocket::bind(const Address& address) const {
  Address::Native native{};
  check(::bind(descriptor(), &native.any, address.to_native(family_, native)));
}

void UdpSocket::connect(const Address& address) const {
  Address::Native native{};
  check(::connect(descriptor(), &native.any, address.to_native(family_, native)));
}

Address UdpSocket::local_address() const {
  Address::Native native{};
  socklen_t size = sizeof native;
  check(getsockname(descriptor(), &native.any, &size));
  return Address::from(native.any);
}

std::uint32_t UdpSocket::overflows() const noexcept {
  std::array<std::uint32_t, SK_MEMINFO_VARS> figures{};
  socklen_t size = sizeof figures;
  getsockopt(descriptor(), SOL_SOCKET, SO_MEMINFO, figures.data(), &size);
  return figures[SK_MEMINFO_DROPS];
}

std::optional<Address::Ip> source_toward(const Address& remote) noexcept try {
  const UdpSocket probe(remote.family());
  probe.connect(remote);
  return probe.local_address().ip;
} catch (const std::system_error&) {
  return std::nullopt;
}

std::vector<Address> resolve_to_reach(const HostPort& name) {
  std::vector<Address> addresses = name.resolve();
  const auto has_route = [](const Address& each) { return source_toward(each).has_value(); };
  const auto best = std::ranges::find_if(addresses, has_route);
  if (best == addresses.end()) return addresses;
  std::erase_if(addresses, [&, family = best->family()](const Address& each) {
    return each.family() != family || !has_route(each);
  });
  return addresses;
}

}  // namespace tightwire
