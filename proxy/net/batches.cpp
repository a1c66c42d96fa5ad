#include "proxy/net/batches.hpp"

#include <cerrno>

namespace tightwire {
namespace {

/// Not a power of two, so that the buffers' first lines do not compete for one cache set.
constexpr std::size_t buffer_stride = 65536 + 704;
constexpr std::size_t outbox_size = std::size_t{128} << 10;

template <class Info>
void set_control(msghdr& header, ControlBuffer& buffer, int level, int type,
                 const Info& info) noexcept {
  header.msg_control = &buffer;
  header.msg_controllen = CMSG_SPACE(sizeof info);
  cmsghdr* const control = CMSG_FIRSTHDR(&header);
  *control = {CMSG_LEN(sizeof info), level, type};
  store(CMSG_DATA(control), info);
}

}  // namespace

Inbox::Inbox() : memory_(new std::uint8_t[capacity * buffer_stride]) {
  for (std::size_t i = 0; i < capacity; ++i) {
    buffers_[i] = {&memory_[i * buffer_stride], buffer_stride};
    connected_[i].msg_hdr = {.msg_iov = &buffers_[i], .msg_iovlen = 1};
    from_any_[i].msg_hdr = {.msg_name = &names_[i],
                            .msg_iov = &buffers_[i],
                            .msg_iovlen = 1,
                            .msg_control = &controls_[i]};
  }
}

std::span<const Bytes> Inbox::receive(const UdpSocket& socket, Headers& headers) noexcept {
  for (; named_ > 0; --named_) {
    from_any_[named_ - 1].msg_hdr.msg_namelen = sizeof(Address::Native);
    from_any_[named_ - 1].msg_hdr.msg_controllen = sizeof(ControlBuffer);
  }
  const int result = recvmmsg(socket.descriptor(), headers.data(), capacity, 0, nullptr);
  was_refused_ = result < 0 && errno == ECONNREFUSED;
  const auto count = static_cast<std::size_t>(std::max(0, result));
  if (&headers == &from_any_) named_ = count;
  for (std::size_t i = 0; i < count; ++i)
    datagrams_[i] = {&memory_[i * buffer_stride], headers[i].msg_len};
  return {datagrams_.data(), count};
}

Peer Inbox::peer(std::size_t index) const noexcept {
  Peer peer{Address::from(names_[index].any)};
  if (const cmsghdr* control = CMSG_FIRSTHDR(&from_any_[index].msg_hdr)) {
    peer.local = control->cmsg_level == IPPROTO_IP
                     ? Address::mapped(load<in_pktinfo>(CMSG_DATA(control)).ipi_spec_dst)
                     : load<Address::Ip>(CMSG_DATA(control));
  }
  return peer;
}

Outbox::Outbox(std::uint64_t& dropped) : dropped_(dropped), memory_(outbox_size) {}

void Outbox::add(const UdpSocket& socket, const Peer* peer, Bytes front, Bytes rest) noexcept {
  const std::size_t size = front.size() + rest.size();
  if (count_ == capacity || used_ + size >= memory_.size()) flush();
  copy_bytes(copy_bytes(&memory_[used_], front), rest);
  buffers_[count_] = {&memory_[used_], size};
  msghdr& header = headers_[count_].msg_hdr;
  header = {.msg_iov = &buffers_[count_], .msg_iovlen = 1};
  if (peer != nullptr) {
    header.msg_name = &names_[count_];
    header.msg_namelen = peer->remote.to_native(socket.family(), names_[count_]);
  }
  if (peer != nullptr && peer->local != Address::Ip{}) {
    if (socket.family() == AF_INET) {
      set_control(header, controls_[count_], IPPROTO_IP, IP_PKTINFO,
                  in_pktinfo{.ipi_spec_dst = load<in_addr>(&peer->local[12])});
    } else {
      set_control(header, controls_[count_], IPPROTO_IPV6, IPV6_PKTINFO,
                  in6_pktinfo{load<in6_addr>(peer->local.data()), 0});
    }
  }
  sockets_[count_++] = socket.descriptor();
  used_ += size;
}

void Outbox::flush() noexcept {
  for (std::size_t first = 0, end = 0; first < count_; first = end) {
    while (end < count_ && sockets_[end] == sockets_[first]) ++end;
    send(sockets_[first], std::span(headers_).subspan(first, end - first));
  }
  count_ = used_ = 0;
}

void Outbox::send(int socket, std::span<mmsghdr> messages) noexcept {
  bool has_retried = false;
  while (!messages.empty()) {
    const msghdr& first = messages[0].msg_hdr;
    int sent = 0;
    if (messages.size() == 1 &&
        first.msg_control == nullptr) {  // It has less for the kernel to copy.
      sent = sendto(socket, first.msg_iov->iov_base, first.msg_iov->iov_len, 0,
                    static_cast<const sockaddr*>(first.msg_name), first.msg_namelen) < 0
                 ? -1
                 : 1;
    } else {
      sent = sendmmsg(socket, messages.data(), static_cast<unsigned>(messages.size()), 0);
    }
    // The error may be left from an earlier datagram's ICMP reply, and must not cost this one.
    if (sent < 0 && errno != EAGAIN && !std::exchange(has_retried, true)) continue;
    dropped_ += sent < 0 ? 1 : 0;
    messages = messages.subspan(static_cast<std::size_t>(std::max(sent, 1)));
    has_retried = false;
  }
}

}  // namespace tightwire
