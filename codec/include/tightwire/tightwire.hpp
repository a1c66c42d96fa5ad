#pragma once

// The C interface for C++20, with the steady clock and exceptions. `tightwire.h` has the contracts.

#include <chrono>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <vector>

#include "tightwire.h"

namespace tightwire {

class Client {
 public:
  using Bytes = std::span<const std::uint8_t>;

  /// `socket` must outlive the client. It has `void send(Bytes)` and
  /// `int receive(std::span<std::uint8_t>)`, which behave as those of `TightwireSocket`.
  template <class Socket>
  Client(Socket& socket, Bytes plan) {
    const TightwireSocket calls = calls_on(socket);
    TightwireClient* client = nullptr;
    checked(tightwire_open(&client, &calls, plan.data(), plan.size()));
    client_.reset(client);
  }

  /// Such a socket as the C interface takes it.
  template <class Socket>
  [[nodiscard]] static TightwireSocket calls_on(Socket& socket) noexcept {
    return {
        &socket,
        [](void* user, const void* packet, size_t size) noexcept {
          static_cast<Socket*>(user)->send(Bytes(static_cast<const std::uint8_t*>(packet), size));
        },
        [](void* user, void* buffer, size_t capacity) noexcept -> int {
          return static_cast<Socket*>(user)->receive(
              std::span(static_cast<std::uint8_t*>(buffer), capacity));
        }};
  }

  void send(Bytes datagram) {
    checked(tightwire_send(client_.get(), datagram.data(), datagram.size(), now()));
  }

  /// The bytes last until the next `receive`.
  [[nodiscard]] std::optional<Bytes> receive() {
    const int size = tightwire_receive(client_.get(), buffer_.data(), buffer_.size(), now());
    if (size == TIGHTWIRE_EMPTY) return std::nullopt;
    return Bytes(buffer_).first(static_cast<std::size_t>(checked(size)));
  }

  [[nodiscard]] std::chrono::milliseconds patience() const noexcept {
    return std::chrono::milliseconds(tightwire_patience(client_.get(), now()));
  }

 private:
  static std::int64_t now() noexcept {
    return std::chrono::duration_cast<std::chrono::microseconds>(
               std::chrono::steady_clock::now().time_since_epoch())
        .count();
  }

  static int checked(int status) {
    if (status < 0) throw std::runtime_error(tightwire_describe(status));
    return status;
  }

  std::unique_ptr<TightwireClient, void (*)(TightwireClient*)> client_{nullptr, tightwire_close};
  std::vector<std::uint8_t> buffer_ = std::vector<std::uint8_t>(TIGHTWIRE_MAX_DATAGRAM);
};

}  // namespace tightwire
