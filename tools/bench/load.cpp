#include "tools/bench/load.hpp"

#include <cmath>

#include <algorithm>
#include <utility>

#include "tools/stage/stage.hpp"

namespace tightwire {
namespace {

using namespace std::chrono_literals;

/// Starts a greeting, which tells the server whose address is whose. No protobuf starts so.
constexpr std::uint8_t greeting = 0x07;

}  // namespace

Load::Load(const std::array<Flow, 2>& traffic, PlanJudge* judge)
    : traffic_(traffic),
      judge_(judge),
      server_(std::move(UdpSocket::listen(address_of("127.0.0.1"), 1)[0])),
      server_watch_(loop_, server_.descriptor(), [this] { on_server_readable(); }) {}

void Load::replace(std::size_t index) {
  outbox_.flush();
  if (players_[index] && players_[index]->seen_as)
    by_address_.erase(players_[index]->seen_as->remote);
  Player& player = *(players_[index] = std::make_unique<Player>());
  // An address each, since the relays need most of the ports.
  player.socket.bind({Address::mapped({htonl(0x7F010000 + ++made_)}), 9999});
  player.socket.connect(entrance_);
  player.next = std::size_t{made_} * 7919;
  player.watch.emplace(loop_, player.socket.descriptor(), [this, &player] {
    for (const Bytes datagram : inbox_.receive(player.socket))
      arrive(player, Direction::to_client, datagram);
  });
}

void Load::join(const Address& entrance, std::size_t count) {
  entrance_ = entrance;
  while (players_.size() < count) {
    players_.emplace_back();
    replace(players_.size() - 1);
  }
  for (int attempt = 0; by_address_.size() < count; ++attempt) {
    if (attempt == 60) throw std::runtime_error("not all players could join");
    (void)play(500ms, std::min(4000.0, 4.0 * static_cast<double>(count)));
  }
}

void Load::take_turn(std::size_t index) {
  Player& player = *players_[index];
  if (!player.seen_as) {
    std::array<std::uint8_t, 5> hello{greeting};
    store(&hello[1], static_cast<std::uint32_t>(index));
    outbox_.add(player.socket, nullptr, {}, hello);
    return;
  }
  for (const Direction direction : both_directions) {
    const auto way = static_cast<std::size_t>(direction);
    const ByteBuffer& datagram =
        traffic_[way].datagrams[player.next % traffic_[way].datagrams.size()];
    player.pending[way].push_back({Clock::now(), &datagram});
    const bool goes_up = direction == Direction::to_server;
    outbox_.add(goes_up ? player.socket : server_, goes_up ? nullptr : &*player.seen_as, {},
                datagram);
    outbox_.flush();
    ++result_.sent;
  }
  ++player.next;
}

void Load::on_server_readable() {
  const std::span<const Bytes> datagrams = inbox_.receive_from_any(server_);
  for (std::size_t i = 0; i < datagrams.size(); ++i) {
    const Peer peer = inbox_.peer(i);
    if (datagrams[i].size() == 5 && datagrams[i][0] == greeting) {
      const std::size_t index = by_address_[peer.remote] = load<std::uint32_t>(&datagrams[i][1]);
      players_.at(index)->seen_as = peer;
    } else if (const auto found = by_address_.find(peer.remote); found != by_address_.end()) {
      arrive(*players_[found->second], Direction::to_server, datagrams[i]);
    }
  }
}

void Load::arrive(Player& player, Direction direction, Bytes datagram) {
  std::deque<Pending>& pending = player.pending[static_cast<std::size_t>(direction)];
  const auto match = std::ranges::find_if(pending, [&](const Pending& each) {
    return judge_ == nullptr || judge_->compare(direction, *each.datagram, datagram).empty();
  });
  if (match == pending.end()) {
    ++result_.wrong;
    return;
  }
  ++result_.arrived;
  if (judge_ == nullptr)
    result_.delays.push_back(
        std::chrono::duration<double, std::micro>(Clock::now() - match->sent_at).count());
  pending.erase(pending.begin(), match + 1);
}

void Load::run_for(std::chrono::milliseconds span,
                   const std::function<void(double)>& each_millisecond) {
  const Clock::time_point start = Clock::now();
  const Timer timer(loop_, [&] {
    if (Clock::now() - start >= span) loop_.stop();
    each_millisecond(std::chrono::duration<double>(Clock::now() - start).count());
    outbox_.flush();
  });
  timer.start(1ms, 1ms);
  loop_.run();
}

Load::Result Load::play(std::chrono::milliseconds span, double turns_per_second, double churn) {
  result_ = {};
  std::int64_t turns = 0;
  std::int64_t replaced = 0;
  run_for(span, [&](double seconds) {
    // After a stall it does not catch up, since the burst would measure the stall.
    turns = std::max<std::int64_t>(turns, std::llround((seconds - 0.003) * turns_per_second) - 1);
    for (; turns < std::llround(seconds * turns_per_second); ++turns)
      take_turn(turn_++ % players_.size());
    for (; replaced < std::llround(seconds * churn); ++replaced)
      replace(
          (turn_ + players_.size() / 2 + made_ * std::size_t{7919} % (players_.size() / 4 + 1)) %
          players_.size());
  });
  run_for(30ms, [](double /*seconds*/) {});
  return std::exchange(result_, {});
}

}  // namespace tightwire
