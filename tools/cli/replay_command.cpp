#include <fmt/format.h>
#include <poll.h>

#include <deque>

#include "codec/compile/profile/files.hpp"
#include "codec/simulate/plan_judge.hpp"
#include "tools/capture/capture.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/flag_values.hpp"
#include "tools/stage/game_socket.hpp"

namespace tightwire {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Making up for all the time that joining took would be a burst that the game never sent.
constexpr std::chrono::milliseconds longest_catch_up(20);

/// Stands in for the game's server and all of its players, and judges each arrival.
class Replay {
 public:
  Replay(const Plan& plan, const Address& server, const Address& proxy) try
      : judge_(plan), server_(server), proxy_(proxy) {
    waits_.push_back({server_.socket().descriptor(), POLLIN, 0});
  } catch (const std::system_error& error) {
    throw InputError(fmt::format("--server: cannot listen on {} in the game server's place: {}",
                                 server.text(), error.code().message()));
  }

  /// A player joins with its first datagram, so that its session cannot idle out before.
  void send(std::size_t index, Direction direction, Bytes datagram) {
    const auto known = by_index_.find(index);
    Player& player = known != by_index_.end() ? *known->second : join(index);
    std::deque<Flying>& flying = player.flying[static_cast<std::size_t>(direction)];
    while (flying.size() == most_flying && Clock::now() < flying[0].lost_at)
      listen(flying[0].lost_at);
    if (flying.size() == most_flying) flying.pop_front();
    flying.push_back({{datagram.begin(), datagram.end()}, Clock::now() + longest_flight});
    ++sent;
    if (direction == Direction::to_server) {
      player.socket.send(proxy_, datagram);
    } else {
      server_.send(player.seen_as, datagram);
    }
  }

  void listen_until(Clock::time_point end) {
    do {
      listen(end);
    } while (Clock::now() < end);
  }

  std::size_t sent = 0, faithful = 0, wrong = 0;

 private:
  /// With this many on their way, a sender waits until the oldest arrives or counts as lost.
  static constexpr std::size_t most_flying = 256;
  static constexpr std::chrono::seconds longest_flight{2};
  static constexpr std::string_view greeting_start = "\x0f tightwire replay ";

  struct Flying {
    ByteBuffer bytes;
    Clock::time_point lost_at;
  };

  struct Player {
    GameSocket socket;
    Address seen_as{};
    std::array<std::deque<Flying>, 2> flying{};
  };

  /// A greeting tells whose address is whose.
  Player& join(std::size_t index) {
    Player& player = players_.emplace_back(
        Player{GameSocket({.ip = proxy_.is_v4() ? Address::mapped({}) : Address::Ip{}})});
    by_index_[index] = &player;
    waits_.push_back({player.socket.socket().descriptor(), POLLIN, 0});
    greeting_ = fmt::format("{}{}", greeting_start, index);
    for (int attempt = 0; attempt < 5; ++attempt) {
      player.socket.send(proxy_, as_bytes(greeting_));
      for (const Clock::time_point end = Clock::now() + 1s; Clock::now() < end;) {
        listen(end);
        if (player.seen_as.port != 0) return player;
      }
    }
    throw InputError(fmt::format("nothing sent to {} reached {}; are both proxies running?",
                                 proxy_.text(), server_.address().text()));
  }

  /// Waits until something arrives, or `end`.
  void listen(Clock::time_point end) {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(end - Clock::now());
    poll(waits_.data(), waits_.size(), static_cast<int>(std::clamp(left, 0ms, 1000ms).count()));
    while (const auto arrival = server_.receive(0ms)) {
      if (as_text(arrival->bytes) == greeting_) {
        players_.back().seen_as = arrival->from;
        by_address_[arrival->from] = &players_.back();
      }
      if (const auto found = by_address_.find(arrival->from); found != by_address_.end())
        take(*found->second, Direction::to_server, arrival->bytes);
    }
    for (std::size_t i = 0; i < players_.size(); ++i) {
      if (waits_[i + 1].revents == 0) continue;
      while (const auto arrival = players_[i].socket.receive(0ms))
        take(players_[i], Direction::to_client, arrival->bytes);
    }
  }

  void take(Player& player, Direction direction, Bytes got) {
    if (as_text(got).starts_with(greeting_start)) return;
    std::deque<Flying>& flying = player.flying[static_cast<std::size_t>(direction)];
    const auto match = std::ranges::find_if(flying, [&](const Flying& each) {
      return judge_.compare(direction, each.bytes, got).empty();
    });
    if (match != flying.end()) {
      flying.erase(match);
      ++faithful;
    } else if (++wrong == 1) {
      fmt::print(
          "A datagram {} arrived wrong: {}\n", name_of(direction),
          flying.empty() ? "it was never sent" : judge_.compare(direction, flying[0].bytes, got));
    }
  }

  PlanJudge judge_;
  GameSocket server_;
  Address proxy_;
  std::deque<Player> players_;
  std::map<std::size_t, Player*> by_index_;
  std::map<Address, Player*> by_address_;
  std::string greeting_{greeting_start};  ///< Of the player who joined last.
  std::vector<pollfd> waits_;
};

}  // namespace

int ReplayCommand::run() const {
  const std::shared_ptr<const Plan> loaded = load_plan(plan);
  const std::uint16_t port = server_port_of(*loaded);
  const double most_lost = share_flag("--max-loss", max_loss);
  if (capture == "-") throw InputError("replay reads its capture twice, so it needs a file");
  std::size_t flows = 0;
  read_game_traffic(capture, port,
                    [&](const GameDatagram& each) { flows = std::max(flows, each.flow + 1); });
  const std::size_t count = players != 0 ? players : flows;

  raise_descriptor_limit();
  Replay replay(*loaded, address_flag("--server", server), address_flag("--connect", proxy));

  Clock::time_point due = Clock::now();
  std::optional<Time> last;
  read_game_traffic(capture, port, [&](const GameDatagram& each) {
    const Time gap = std::clamp<Time>(each.time - last.value_or(each.time), {}, 1s);
    last = each.time;
    due += std::chrono::duration_cast<Clock::duration>(gap / speed);
    due = std::max(due, Clock::now() - longest_catch_up);
    replay.listen_until(due);
    for (std::size_t player = each.flow; player < count; player += flows)
      replay.send(player, each.direction, each.payload);
  });
  replay.listen_until(Clock::now() + 1s);

  const std::size_t lost = replay.sent - std::min(replay.sent, replay.faithful + replay.wrong);
  fmt::print("replay: {} players, {} datagrams sent, {} faithful, {} wrong, {} lost\n", count,
             replay.sent, replay.faithful, replay.wrong, lost);
  const bool lost_too_many =
      static_cast<double>(lost) > most_lost * static_cast<double>(replay.sent);
  return replay.wrong != 0 || lost_too_many ? 1 : 0;
}

}  // namespace tightwire
