#pragma once

#include <sys/socket.h>

#include <memory>

#include "proxy/net/udp_socket.hpp"

namespace tightwire {

/// Room for the packet information of either family.
struct alignas(cmsghdr) ControlBuffer {
  std::array<char, CMSG_SPACE(sizeof(in6_pktinfo))> bytes;
};

/// Receives many datagrams of any size with one system call.
class Inbox {
 public:
  static constexpr std::size_t capacity = 64;

  Inbox();

  /// What is waiting on a listening socket, whose senders are then in `peer`. Valid until the next
  /// call.
  [[nodiscard]] std::span<const Bytes> receive_from_any(const UdpSocket& socket) noexcept {
    return receive(socket, from_any_);
  }
  [[nodiscard]] Peer peer(std::size_t index) const noexcept;

  /// The same for a connected socket.
  [[nodiscard]] std::span<const Bytes> receive(const UdpSocket& socket) noexcept {
    return receive(socket, connected_);
  }

  /// Whether the last call found that nothing listens where its socket sends.
  [[nodiscard]] bool was_refused() const noexcept { return was_refused_; }

 private:
  using Headers = std::array<mmsghdr, capacity>;

  [[nodiscard]] std::span<const Bytes> receive(const UdpSocket& socket, Headers& headers) noexcept;

  // NOLINTNEXTLINE(*-avoid-c-arrays): a vector would touch every page.
  std::unique_ptr<std::uint8_t[]> memory_;
  std::array<iovec, capacity> buffers_{};
  std::array<Address::Native, capacity> names_{};
  std::array<ControlBuffer, capacity> controls_{};
  Headers from_any_{}, connected_{};
  std::size_t named_ = capacity;  ///< The headers whose sizes the kernel has overwritten.
  std::array<Bytes, capacity> datagrams_{};
  bool was_refused_ = false;
};

/// Gathers datagrams, and sends those for one socket with one system call. It never waits: what the
/// kernel has no room for is dropped, as it would be on the wire.
class Outbox {
 public:
  static constexpr std::size_t capacity = 64;

  /// `dropped` counts what could not be sent.
  explicit Outbox(std::uint64_t& dropped);

  /// `peer` is null for a connected socket, which must stay open until `flush`.
  void add(const UdpSocket& socket, const Peer* peer, Bytes front, Bytes rest) noexcept;
  void flush() noexcept;

 private:
  void send(int socket, std::span<mmsghdr> messages) noexcept;

  std::uint64_t& dropped_;
  ByteBuffer memory_;
  std::size_t used_ = 0;
  std::size_t count_ = 0;
  std::array<int, capacity> sockets_{};
  std::array<mmsghdr, capacity> headers_{};
  std::array<iovec, capacity> buffers_{};
  std::array<Address::Native, capacity> names_{};
  std::array<ControlBuffer, capacity> controls_{};
};

}  // namespace tightwire
