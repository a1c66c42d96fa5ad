#pragma once

#include <unistd.h>

#include <optional>
#include <utility>

#include "proxy/net/address.hpp"

namespace tightwire {

class FileDescriptor {
 public:
  explicit FileDescriptor(int number = -1) noexcept : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor() {
    if (number_ >= 0) close(number_);
  }

  [[nodiscard]] int get() const noexcept { return number_; }

 private:
  int number_;
};

/// Lets this process have as many sockets as the system allows it.
void raise_descriptor_limit() noexcept;

/// A non-blocking UDP socket. Its methods throw `std::system_error`.
class UdpSocket {
 public:
  explicit UdpSocket(int family);

  /// Sockets that share one address between workers. Throws a `StartError`, also if anything else
  /// has the address: a second process could otherwise join the group and take half of its flows.
  [[nodiscard]] static std::vector<UdpSocket> listen(const Address& address, std::size_t count);

  void set_option(int level, int name, int value) const;
  void bind(const Address& address) const;
  void connect(const Address& address) const;
  [[nodiscard]] Address local_address() const;

  /// The datagrams that the kernel has dropped, for want of room in the receive buffer.
  [[nodiscard]] std::uint32_t overflows() const noexcept;

  [[nodiscard]] int descriptor() const noexcept { return descriptor_.get(); }
  [[nodiscard]] int family() const noexcept { return family_; }

 private:
  FileDescriptor descriptor_;
  int family_;
};

/// The address that this machine now sends from to reach another. Nothing if it has no route.
[[nodiscard]] std::optional<Address::Ip> source_toward(const Address& remote) noexcept;

/// A name's IPv4 addresses that this machine has a route to, or else its IPv6 ones, or else all.
/// Throws a `StartError`.
[[nodiscard]] std::vector<Address> resolve_to_reach(const HostPort& name);

}  // namespace tightwire
