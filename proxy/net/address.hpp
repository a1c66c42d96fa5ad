#pragma once

#include <netinet/in.h>

#include <array>
#include <stdexcept>
#include <string>

#include "codec/bits/bytes.hpp"

namespace tightwire {

/// A fault that stops the proxy from starting, such as a port in use.
class StartError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An IP address and a port. IPv4 is held in its IPv6-mapped form.
struct Address {
  using Ip = std::array<std::uint8_t, 16>;

  /// A socket address of either family.
  union Native {
    sockaddr any;
    sockaddr_in v4;
    sockaddr_in6 v6;
  };

  [[nodiscard]] static Address from(const sockaddr& native) noexcept;
  [[nodiscard]] static Ip mapped(in_addr v4) noexcept;

  [[nodiscard]] bool is_v4() const noexcept {
    return load<std::uint64_t>(ip.data()) == 0 && load<std::uint32_t>(&ip[8]) == 0xFFFF0000;
  }
  [[nodiscard]] bool is_wildcard() const noexcept { return ip == Ip{} || ip == mapped({}); }
  [[nodiscard]] int family() const noexcept { return is_v4() ? AF_INET : AF_INET6; }

  /// The four or sixteen bytes of the address itself.
  [[nodiscard]] Bytes ip_bytes() const noexcept { return Bytes(ip).subspan(is_v4() ? 12 : 0); }

  /// Fills in the form that a socket of `family` takes, and returns its size.
  socklen_t to_native(int family, Native& native) const noexcept;

  [[nodiscard]] std::string text() const;
  auto operator<=>(const Address&) const = default;

  Ip ip{};
  std::uint32_t port = 0;
  std::uint32_t scope = 0;  ///< The interface of a link-local address.
};

/// A host name or address, and a port, as a user writes them.
struct HostPort {
  /// Takes `host:port`, `[v6]:port`, or `:port` for every address. Throws `std::invalid_argument`.
  [[nodiscard]] static HostPort parse(const std::string& text);

  /// Blocks, and throws a `StartError` if there is no answer. An IPv4 answer comes first, since
  /// most game servers listen on nothing else.
  [[nodiscard]] std::vector<Address> resolve() const;

  [[nodiscard]] std::string text() const;
  bool operator==(const HostPort&) const = default;

  std::string host;
  std::uint16_t port = 0;
};

/// A client, and which of our addresses it sends to. Replies must come from that one.
struct Peer {
  [[nodiscard]] Bytes bytes() const noexcept {
    return {reinterpret_cast<const std::uint8_t*>(this), sizeof *this};
  }
  bool operator==(const Peer& other) const noexcept {
    return std::memcmp(this, &other, sizeof *this) == 0;
  }

  Address remote;
  Address::Ip local{};
};

static_assert(std::has_unique_object_representations_v<Peer>);

}  // namespace tightwire
