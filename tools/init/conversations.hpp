#pragma once

#include "tools/capture/capture.hpp"

namespace tightwire {

/// A sample of what two addresses sent each other, before it is known which is the server.
struct Conversation {
  struct Datagram {
    Time time;
    std::size_t run;  ///< Datagrams of one run were consecutive.
    bool is_reply;
    ByteBuffer payload;
  };

  [[nodiscard]] bool uses(std::uint32_t port) const noexcept {
    return caller.port == port || callee.port == port;
  }
  [[nodiscard]] Direction direction_of(const Datagram& datagram,
                                       std::uint32_t server_port) const noexcept {
    return datagram.is_reply == (callee.port == server_port) ? Direction::to_client
                                                             : Direction::to_server;
  }

  Address caller, callee;  ///< The caller spoke first.
  std::size_t count = 0;   ///< Of all its datagrams, sampled or not.
  std::vector<Datagram> sample{};
};

/// Reads a capture once, in bounded memory. Throws an `InputError` if it has no UDP datagram.
[[nodiscard]] std::vector<Conversation> read_conversations(const std::string& path);

/// Up to `most` datagrams that go one way, from all over the sample.
[[nodiscard]] std::vector<Bytes> datagrams_of(const std::vector<Conversation>& conversations,
                                              std::uint32_t server_port, Direction direction,
                                              std::size_t most);

}  // namespace tightwire
