#pragma once

#include <utility>

#include "codec/include/tightwire/tightwire.hpp"
#include "codec/link/client_link.hpp"

namespace tightwire {

/// The socket of a game's client, which holds one packet at most and sends to a `LinkOutput`.
struct Wire {
  void send(Bytes packet) const { output->on_packet(packet); }
  int receive(std::span<std::uint8_t> buffer) {
    const Bytes packet = std::exchange(waiting, {});
    return packet.empty() ? -1
                          : static_cast<int>(copy_bytes(buffer.data(), packet) - buffer.data());
  }

  LinkOutput* output = nullptr;
  Bytes waiting;
};

/// The client's end through the public C++ interface, called as a `ClientLink` is.
class CppClient {
 public:
  CppClient(const ClientLink::Options& options, const ClientLink::Seed& /*seed*/)
      : client_(wire_, options.plans[0]->file) {}

  void send(std::span<const Bytes> datagrams, Io& io) {
    wire_.output = &io.output;
    client_.send(datagrams[0]);
  }
  void receive(Bytes packet, Io& io) {
    wire_ = {&io.output, packet};
    while (const std::optional<Bytes> datagram = client_.receive())
      io.output.on_datagram(*datagram);
  }
  static std::size_t memory_used() { return 0; }

 private:
  Wire wire_;
  Client client_;
};

/// The same through the C interface.
class CClient {
 public:
  CClient(const ClientLink::Options& options, const ClientLink::Seed& /*seed*/) {
    const TightwireSocket socket = Client::calls_on(wire_);
    TightwireClient* client = nullptr;
    tightwire_open(&client, &socket, options.plans[0]->file.data(), options.plans[0]->file.size());
    client_.reset(client, tightwire_close);
  }

  void send(std::span<const Bytes> datagrams, Io& io) {
    wire_.output = &io.output;
    tightwire_send(client_.get(), datagrams[0].data(), datagrams[0].size(), io.now.count());
  }
  void receive(Bytes packet, Io& io) {
    wire_ = {&io.output, packet};
    for (int size = 0; size >= 0;) {
      size = tightwire_receive(client_.get(), buffer_.data(), buffer_.size(), io.now.count());
      if (size >= 0) io.output.on_datagram(Bytes(buffer_).first(size));
    }
  }
  static std::size_t memory_used() { return 0; }

 private:
  Wire wire_;
  std::shared_ptr<TightwireClient> client_;
  ByteBuffer buffer_ = ByteBuffer(TIGHTWIRE_MAX_DATAGRAM);
};

}  // namespace tightwire
