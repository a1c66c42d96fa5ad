#include "tools/stage/game_socket.hpp"

#include <poll.h>

namespace tightwire {

GameSocket::GameSocket(const Address& address) : socket_(address.family()) {
  socket_.bind(address);
}

void GameSocket::send(const Address& to, Bytes bytes) const {
  Address::Native native{};
  sendto(socket_.descriptor(), bytes.data(), bytes.size(), 0, &native.any,
         to.to_native(socket_.family(), native));
}

std::optional<GameSocket::Arrival> GameSocket::receive(std::chrono::milliseconds patience) const {
  pollfd readable{socket_.descriptor(), POLLIN, 0};
  if (patience.count() > 0) poll(&readable, 1, static_cast<int>(patience.count()));
  thread_local ByteBuffer buffer(65536);
  Address::Native native{};
  socklen_t native_size = sizeof native;
  const ssize_t size =
      recvfrom(socket_.descriptor(), buffer.data(), buffer.size(), 0, &native.any, &native_size);
  if (size < 0) return std::nullopt;
  return Arrival{{buffer.begin(), buffer.begin() + size}, Address::from(native.any)};
}

}  // namespace tightwire
