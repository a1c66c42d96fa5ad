#include "codec/simulate/promises.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codec/simulate/fidelity.hpp"
#include "codec/simulate/plan_judge.hpp"

namespace tightwire {
namespace {

using namespace std::chrono_literals;

/// Sends the datagrams in calls of up to `batch`.
Crossing cross(const std::shared_ptr<const Plan>& plan, Direction direction,
               std::span<const ByteBuffer> datagrams, Workspace& work, std::size_t batch = 1) {
  Simulation link({plan}, {plan}, work);
  link.network.round_trip = 40ms;
  link.open();
  Crossing crossing;
  link.on_datagram = [&](Direction way, Bytes datagram) {
    if (way == direction) crossing.delivered.emplace_back(datagram.begin(), datagram.end());
  };
  for (std::size_t first = 0; first < datagrams.size(); first += batch) {
    const auto call = datagrams.subspan(first, std::min(batch, datagrams.size() - first));
    std::size_t allowed = call[0].size();
    const std::size_t growth =
        allowed + usual_growth <= PacketSizes().whole ? usual_growth : 2 * usual_growth;
    link.on_packet = [&](Direction /*way*/, Bytes packet) {
      promise(
          packet.size() <= PacketSizes().whole && (batch > 1 || packet.size() <= allowed + growth),
          "a packet is longer than is stated");
      allowed = allowed + growth - packet.size();
      crossing.packets.emplace_back(packet.begin(), packet.end());
      return true;
    };
    link.send(direction, std::vector<Bytes>(call.begin(), call.end()));
    link.on_packet = nullptr;
    link.send(opposite(direction), Bytes());
    link.advance(20ms);
  }
  promise(crossing.delivered.size() == datagrams.size(), "a clean link lost a datagram");
  return crossing;
}

/// The link must deliver again, whether the client is nearly silent or outruns the round trip.
void check_recovery(Simulation& link, Choices& choices, auto send) {
  std::array<std::size_t, 2> arrived{};
  link.on_datagram = [&](Direction way, Bytes /*datagram*/) {
    ++arrived[static_cast<std::size_t>(way)];
  };
  link.network = {};
  if (choices.one_in(8)) {
    link.network.round_trip = 600ms;
    if (choices.one_in(2)) link.restart(Direction::to_client);
    for (const Time until = link.now() + 10s; link.now() < until; link.advance(8ms)) {
      if (link.now() < until - 1s) arrived = {};
      link.send(Direction::to_server, Bytes());
    }
    promise(arrived[static_cast<std::size_t>(Direction::to_server)] > 100,
            "the link of a fast client did not recover once the network was calm");
  } else {
    send(Direction::to_server, 1);
    link.advance(15s);
  }
  for (const Direction direction : {Direction::to_server, Direction::to_client}) {
    arrived = {};
    for (int i = 0; i < 4; ++i) {
      send(direction, 1);
      link.advance(1s);
    }
    promise(arrived[static_cast<std::size_t>(direction)] >= 3,
            "the link did not recover once the network was calm");
  }
}

}  // namespace

Judge exact_judge() {
  return [](Bytes sent, Bytes got) { return std::ranges::equal(sent, got) ? "" : "it differs"; };
}

Judge bounded_judge(const Game& game) {
  return [&game, fidelity = std::make_shared<Fidelity>(*game.profile, *game.root)](
             Bytes sent, Bytes got) -> std::string {
    if (std::ranges::equal(sent, got)) return "";
    const std::optional<RandomFraming::Contents> before = game.framing.unwrap(sent);
    const std::optional<RandomFraming::Contents> after = game.framing.unwrap(got);
    if (!before || !after || before->other_bytes != after->other_bytes ||
        before->messages.size() != after->messages.size())
      return "its framing differs";
    std::string fault;
    for (std::size_t i = 0; i < before->messages.size() && fault.empty(); ++i)
      fault = fidelity->compare(before->messages[i], after->messages[i]);
    return fault;
  };
}

Judge plan_judge(const Plan& plan, Direction direction) {
  return [direction, judge = std::make_shared<PlanJudge>(plan)](Bytes sent, Bytes got) {
    return judge->compare(direction, sent, got);
  };
}

Crossing check_round_trips(const std::shared_ptr<const Plan>& plan, Direction direction,
                           std::span<const ByteBuffer> datagrams, const Judge& judge,
                           Workspace& work) {
  Crossing first = cross(plan, direction, datagrams, work);
  const bool is_exact = std::ranges::equal(first.delivered, datagrams);
  const std::vector<ByteBuffer> second =
      is_exact ? first.delivered : cross(plan, direction, first.delivered, work).delivered;
  const std::vector<ByteBuffer> batched =
      cross(plan, direction, datagrams, work, 2 + datagrams.size() / 4).delivered;
  for (std::size_t i = 0; i < datagrams.size(); ++i) {
    std::string fault = judge(datagrams[i], first.delivered[i]);
    for (const ByteBuffer* other : {&second[i], &batched[i]}) {
      if (fault.empty() && *other != first.delivered[i]) fault = judge(datagrams[i], *other);
    }
    if (fault.empty()) continue;
    throw BrokenPromise(fmt::format("datagram {}: {}\n  sent {:02x}\n  got  {:02x}\n  then {:02x}",
                                    i, fault, fmt::join(datagrams[i], ""),
                                    fmt::join(first.delivered[i], ""), fmt::join(second[i], "")));
  }
  return first;
}

std::vector<ByteBuffer> settled_by(const std::shared_ptr<const Plan>& plan,
                                   std::span<const ByteBuffer> datagrams, Workspace& work) {
  Frame frame;
  const auto restored = [&](const ByteBuffer& datagram) {
    const bool fits =
        work.transcoder.scan(*plan, *plan->model_of(Direction::to_client), datagram, frame)
            .has_value();
    const Bytes bytes = fits ? work.transcoder.write(frame).value_or(datagram) : datagram;
    return ByteBuffer(bytes.begin(), bytes.end());
  };
  std::vector<ByteBuffer> settled;
  for (const ByteBuffer& datagram : datagrams) {
    ByteBuffer once = restored(datagram);
    if (restored(once) == once) settled.push_back(std::move(once));
  }
  return settled;
}

void check_rough_link(const PlanList& client_plans, const PlanList& server_plans,
                      std::span<const ByteBuffer> datagrams, Choices& choices, Workspace& work) {
  Simulation link(client_plans, server_plans, work, choices.bits(),
                  choices.one_in(4) ? PacketSizes{512, 600} : PacketSizes{});
  std::map<std::pair<Direction, ByteBuffer>, int> owed;
  link.on_datagram = [&](Direction direction, Bytes datagram) {
    promise(--owed[{direction, {datagram.begin(), datagram.end()}}] >= 0,
            "a datagram arrived that was not sent, or arrived again");
  };
  std::size_t next = 0;
  const auto send = [&](Direction direction, std::size_t count) {
    std::vector<Bytes> batch;
    for (; count > 0; --count) {
      const ByteBuffer& datagram = datagrams[next++ % datagrams.size()];
      ++owed[{direction, datagram}];
      batch.emplace_back(datagram);
    }
    link.send(direction, batch);
  };

  for (std::size_t step = 0; step < 2 * datagrams.size(); ++step) {
    if (choices.one_in(16)) {
      link.network = {choices.among<Time>({2ms, 100ms, 600ms}),
                      choices.among<Time>({0ms, 0ms, 80ms, 2s}),
                      choices.among({0.0, 0.05, 0.4, 1.0}), choices.among({0.0, 0.2}),
                      choices.among({0.0, 0.0, 0.2})};
    }
    const Direction direction = choices.one_in(3) ? Direction::to_server : Direction::to_client;
    if (choices.one_in(100)) link.restart(direction);
    if (choices.one_in(50)) link.jump_clock(direction, choices.among<Time>({2s, 1min, 2h, 1300h}));
    for (int guess = choices.one_in(200) ? 1100 : 0; guess > 0; --guess)
      link.deliver(direction, std::array<std::uint8_t, 4>{});
    for (std::size_t burst = choices.one_in(60) ? 140 : 1; burst > 0; --burst)
      send(direction, choices.one_in(6) ? 1 + choices.below(5) : 1);
    link.advance(choices.one_in(100) ? choices.among<Time>({3s, 20s})
                                     : choices.among<Time>({0ms, 16ms, 50ms}));
  }
  check_recovery(link, choices, send);
}

}  // namespace tightwire
