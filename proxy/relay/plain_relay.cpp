#include "proxy/relay/plain_relay.hpp"

namespace tightwire {
namespace {

class PlainSession final : public Session {
 public:
  explicit PlainSession(const RelayContext& context) noexcept : context_(context) {}

  void from_upstream(std::span<const Bytes> datagrams, Time now) override {
    for (const Bytes datagram : datagrams) {
      last_active = now;
      context_.counters.relayed(Direction::to_client).add(datagram);
      context_.network.send_to_client(peer, datagram);
    }
  }

 private:
  const RelayContext& context_;
};

}  // namespace

void PlainRelay::from_client(const Peer& peer, std::span<const Bytes> datagrams, Time now) {
  Session* session = find(peer);
  if (session == nullptr)
    session = add(std::make_unique<PlainSession>(context()), peer, player_at(peer), now);
  if (session == nullptr) return;
  session->last_active = now;
  for (const Bytes datagram : datagrams) {
    context().counters.relayed(Direction::to_server).add(datagram);
    context().network.send_upstream(*session->upstream, datagram);
  }
}

}  // namespace tightwire
