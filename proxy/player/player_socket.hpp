#pragma once

// The little that the one-player relay needs of sockets, on Windows and on POSIX.

#ifdef _WIN32
#include <winsock2.h>
#include <ws2tcpip.h>
#else
#include <netdb.h>
#include <poll.h>
#include <unistd.h>
#endif

#include <array>
#include <chrono>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string>

namespace tightwire {

class PlayerSocket {
 public:
  struct Peer {
    bool operator==(const Peer& other) const noexcept {
      return size == other.size && std::memcmp(&address, &other.address, size) == 0;
    }
    sockaddr_storage address{};
    socklen_t size = sizeof address;
  };

  /// Listens at `HOST:PORT`, or talks to it. Throws if it cannot. It is never connected, since that
  /// would tie it to an address which the player's machine may lose.
  PlayerSocket(const std::string& text, bool listens)
      : peer(resolve(text, listens)), listens_(listens) {
    const auto* const address = reinterpret_cast<const sockaddr*>(&peer.address);
    handle_ = socket(address->sa_family, SOCK_DGRAM, 0);
    if (handle_ == no_socket) throw std::runtime_error("cannot open a socket for " + text);
    if (listens && bind(handle_, address, peer.size) != 0)
      throw std::runtime_error("cannot listen on " + text);
  }
  PlayerSocket(const PlayerSocket&) = delete;
  PlayerSocket& operator=(const PlayerSocket&) = delete;
  ~PlayerSocket() { close(handle_); }

  void send(std::span<const std::uint8_t> bytes) const noexcept {
    sendto(handle_, reinterpret_cast<const char*>(bytes.data()), static_cast<int>(bytes.size()), 0,
           reinterpret_cast<const sockaddr*>(&peer.address), peer.size);
  }

  /// Negative if nothing waits. Sets `sender`. A socket that talks reads a stranger's as empty.
  int receive(std::span<std::uint8_t> buffer) noexcept {
    pollfd waiting{handle_, POLLIN, 0};
    if (poll(&waiting, 1, 0) <= 0) return -1;
    sender = {};
    const auto size = static_cast<int>(
        recvfrom(handle_, reinterpret_cast<char*>(buffer.data()), static_cast<int>(buffer.size()),
                 0, reinterpret_cast<sockaddr*>(&sender.address), &sender.size));
    return size < 0 || listens_ || sender == peer ? size : 0;
  }

  void await_either(const PlayerSocket& other, std::chrono::milliseconds patience) const noexcept {
    std::array<pollfd, 2> both{{{handle_, POLLIN, 0}, {other.handle_, POLLIN, 0}}};
    poll(both.data(), 2, static_cast<int>(patience.count()));
  }

  Peer peer;  ///< Where `send` goes.
  Peer sender;

 private:
  static constexpr auto no_socket = static_cast<decltype(pollfd::fd)>(-1);
#ifdef _WIN32
  static constexpr auto poll = [](auto... all) { return WSAPoll(all...); };
  static constexpr auto close = [](SOCKET handle) { closesocket(handle); };
#endif

  /// False if there is no route. Otherwise a wildcard address becomes the one that will answer.
  static bool find_route(Peer& to) noexcept {
    auto* const address = reinterpret_cast<sockaddr*>(&to.address);
    const auto probe = socket(address->sa_family, SOCK_DGRAM, 0);
    if (probe == no_socket) return false;
    const bool is_found =
        connect(probe, address, to.size) == 0 && getpeername(probe, address, &to.size) == 0;
    close(probe);
    return is_found;
  }

  static Peer resolve(const std::string& text, bool listens) {
#ifdef _WIN32
    WSADATA data;
    WSAStartup(MAKEWORD(2, 2), &data);
#endif
    const std::size_t colon = text.rfind(':');
    const std::string port = colon == std::string::npos ? "" : text.substr(colon + 1);
    if (port.empty() || port.size() > 5 ||
        port.find_first_not_of("0123456789") != std::string::npos || std::stoi(port) > 65535)
      throw std::runtime_error("not HOST:PORT: " + text);
    const std::string host = text[0] == '[' ? text.substr(1, colon - 2) : text.substr(0, colon);
    // IPv4 first, since most game servers listen on nothing else.
    for (const int family : {AF_INET, AF_INET6}) {
      addrinfo hints{};
      hints.ai_family = family;
      hints.ai_socktype = SOCK_DGRAM;
      addrinfo* found = nullptr;
      if (getaddrinfo(host.c_str(), port.c_str(), &hints, &found) != 0) continue;
      Peer result{{}, static_cast<socklen_t>(found->ai_addrlen)};
      std::memcpy(&result.address, found->ai_addr, found->ai_addrlen);
      freeaddrinfo(found);
      if (listens || find_route(result)) return result;
    }
    throw std::runtime_error("cannot resolve or reach " + text);
  }

  bool listens_;
  decltype(pollfd::fd) handle_{};
};

}  // namespace tightwire
