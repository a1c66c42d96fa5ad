#include "codec/simulate/simulation.hpp"

#include <utility>

namespace tightwire {

Simulation::Simulation(PlanList client_plans, PlanList server_plans, Workspace& work,
                       std::uint64_t seed, PacketSizes sizes)
    : client_plans_(std::move(client_plans)),
      server_plans_(std::move(server_plans)),
      work_(work),
      sizes_(sizes),
      random_(seed) {
  if (recorder != nullptr) recorder->on_start();
  for (const Direction sender : both_directions) restart(sender);
}

void Simulation::restart(Direction sender) {
  const std::array words{random_(), random_(), random_(), random_()};
  const bool is_client = sender == Direction::to_server;
  if (recorder != nullptr) {
    recorder->on_new_end(sender,
                         {reinterpret_cast<const std::uint8_t*>(words.data()),
                          is_client ? sizeof words : sizeof(Key)},
                         sizes_, is_client ? client_plans_ : server_plans_);
  }
  if (is_client) {
    client_ = std::make_unique<ClientLink>(ClientLink::Options{client_plans_, sizes_},
                                           load<ClientLink::Seed>(words.data()));
  } else {
    server_ = std::make_unique<LoneServer>(load<Key>(words.data()), server_plans_, sizes_);
  }
}

auto Simulation::at_end(Direction sends, std::string_view verb, std::span<const Bytes> arguments,
                        auto act) {
  const Time now = now_ + ahead(sends);
  if (recorder != nullptr) recorder->on_call(verb, sends, now, arguments);
  End end(*this, sends);
  Io io{work_, end, now};
  return sends == Direction::to_server ? act(*client_, io) : act(*server_, io);
}

void Simulation::send(Direction direction, std::span<const Bytes> datagrams) {
  at_end(direction, "send", datagrams, [&](auto& end, Io& io) { end.send(datagrams, io); });
}

Verdict Simulation::deliver(Direction direction, Bytes packet) {
  return at_end(opposite(direction), "receive", {&packet, 1},
                [&](auto& end, Io& io) { return end.receive(packet, io); });
}

void Simulation::carry(Direction direction, Bytes packet) {
  if ((on_packet && !on_packet(direction, packet)) || happens(network.loss)) return;
  ByteBuffer copy(packet.begin(), packet.end());
  if (happens(network.corruption)) {
    const std::uint64_t bit = random_() % (8 * copy.size());
    copy[bit / 8] ^= static_cast<std::uint8_t>(1U << bit % 8);
  }
  for (int copies = happens(network.duplication) ? 2 : 1; copies > 0; --copies) {
    const Time jitter(random_() % static_cast<std::uint64_t>(network.jitter.count() + 1));
    in_flight_.emplace(now_ + network.round_trip / 2 + jitter, std::pair(direction, copy));
  }
}

void Simulation::advance_to(Time until) {
  for (;;) {
    const Time arrival = in_flight_.empty() ? never : in_flight_.begin()->first;
    const Time client_due = client_->deadline() - ahead(Direction::to_server);
    const Time server_due = server_->deadline() - ahead(Direction::to_client);
    const Time next = std::min({arrival, client_due, server_due});
    if (next > until) break;
    now_ = std::max(now_, next);
    if (next == arrival) {
      const auto flying = in_flight_.extract(in_flight_.begin());
      deliver(flying.mapped().first, flying.mapped().second);
    } else {
      at_end(next == client_due ? Direction::to_server : Direction::to_client, "poll", {},
             [](auto& end, Io& io) { end.poll(io); });
    }
  }
  now_ = std::max(now_, until);
}

void Simulation::open() {
  const Network given = std::exchange(network, {network.round_trip});
  send(Direction::to_server, Bytes());
  advance(2 * network.round_trip);
  network = given;
}

}  // namespace tightwire
