#include "tools/bench/enet_flow.hpp"

#include <enet/enet.h>

namespace tightwire {
namespace {

/// ENet's callback takes no argument of ours.
ByteBuffer longest_arrival;

int note_arrival(ENetHost* host, ENetEvent* /*event*/) {
  if (host->receivedDataLength > longest_arrival.size())
    longest_arrival.assign(host->receivedData, host->receivedData + host->receivedDataLength);
  return 0;
}

struct Host {
  Host() {
    if (!host) throw std::runtime_error("ENet cannot open a socket");
  }

  void service() {
    for (ENetEvent event; enet_host_service(host.get(), &event, 0) > 0;) {
      if (event.type == ENET_EVENT_TYPE_CONNECT) peer = event.peer;
      if (event.type == ENET_EVENT_TYPE_RECEIVE) enet_packet_destroy(event.packet);
    }
  }

  ENetAddress loopback{htonl(INADDR_LOOPBACK), 0};
  std::unique_ptr<ENetHost, void (*)(ENetHost*)> host{enet_host_create(&loopback, 1, 1, 0, 0),
                                                      enet_host_destroy};
  ENetPeer* peer = nullptr;
};

}  // namespace

Flow sent_over_enet(const Flow& flow) {
  enet_time_set(1);
  Host sender;
  Host receiver;
  receiver.host->intercept = note_arrival;
  enet_host_connect(receiver.host.get(), &sender.host->address, 1, 0);
  for (int turn = 0; turn < 4; ++turn) receiver.service(), sender.service();
  if (sender.peer == nullptr) throw std::runtime_error("ENet did not connect");
  // Jumps of the clock must not make it drop packets.
  enet_peer_throttle_configure(sender.peer, ENET_PEER_PACKET_THROTTLE_INTERVAL, 0, 0);

  std::vector<ByteBuffer> datagrams;
  for (std::size_t i = 0; i < flow.times.size(); ++i) {
    const ByteBuffer& payload = flow.datagrams[i];
    enet_time_set(static_cast<enet_uint32>(1000 + (flow.times[i] - flow.times[0]).count() / 1000));
    longest_arrival.clear();
    enet_peer_send(sender.peer, 0, enet_packet_create(payload.data(), payload.size(), 0));
    for (int turn = 0; turn < 2; ++turn) sender.service(), receiver.service();
    if (longest_arrival.size() <= payload.size()) throw std::runtime_error("ENet lost a packet");
    datagrams.push_back(longest_arrival);
  }
  return {flow.times, datagrams};
}

}  // namespace tightwire
