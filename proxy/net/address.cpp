#include "proxy/net/address.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netdb.h>

#include <algorithm>
#include <charconv>

namespace tightwire {

Address::Ip Address::mapped(in_addr v4) noexcept {
  Ip ip{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF};
  store(&ip[12], v4);
  return ip;
}

Address Address::from(const sockaddr& native) noexcept {
  if (native.sa_family == AF_INET) {
    const auto v4 = load<sockaddr_in>(&native);
    return {mapped(v4.sin_addr), ntohs(v4.sin_port)};
  }
  const auto v6 = load<sockaddr_in6>(&native);
  return {load<Ip>(&v6.sin6_addr), ntohs(v6.sin6_port), v6.sin6_scope_id};
}

socklen_t Address::to_native(int family, Native& native) const noexcept {
  const in_port_t native_port = htons(static_cast<std::uint16_t>(port));
  if (family == AF_INET) {
    native.v4 = {AF_INET, native_port, load<in_addr>(&ip[12]), {}};
    return sizeof native.v4;
  }
  native.v6 = {AF_INET6, native_port, 0, load<in6_addr>(ip.data()), scope};
  return sizeof native.v6;
}

std::string Address::text() const {
  std::array<char, INET6_ADDRSTRLEN> host{};
  inet_ntop(family(), ip_bytes().data(), host.data(), host.size());
  return HostPort{host.data(), static_cast<std::uint16_t>(port)}.text();
}

HostPort HostPort::parse(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  HostPort parsed{text.substr(0, colon)};
  const char* const end = text.data() + text.size();
  const bool has_port = colon != std::string::npos &&
                        std::from_chars(&text[colon + 1], end, parsed.port).ptr == end &&
                        parsed.port != 0;
  const bool is_bracketed = parsed.host.starts_with('[') && parsed.host.ends_with(']');
  if (!has_port || (!is_bracketed && parsed.host.find(':') != std::string::npos)) {
    throw std::invalid_argument(
        "write HOST:PORT with a port from 1 to 65535, as in 127.0.0.1:7777 or [::1]:7777");
  }
  if (is_bracketed) parsed.host = parsed.host.substr(1, parsed.host.size() - 2);
  if (parsed.host.empty()) parsed.host = "::";
  return parsed;
}

std::vector<Address> HostPort::resolve() const {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_DGRAM};
  addrinfo* answers = nullptr;
  if (const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &answers);
      error != 0) {
    throw StartError(fmt::format("cannot resolve {:?}: {}", host, gai_strerror(error)));
  }
  std::vector<Address> addresses;
  for (const addrinfo* each = answers; each != nullptr; each = each->ai_next)
    addresses.push_back(Address::from(*each->ai_addr));
  freeaddrinfo(answers);
  std::ranges::stable_partition(addresses, &Address::is_v4);
  return addresses;
}

std::string HostPort::text() const {
  return host.find(':') != std::string::npos ? fmt::format("[{}]:{}", host, port)
                                             : fmt::format("{}:{}", host, port);
}

}  // namespace tightwire
