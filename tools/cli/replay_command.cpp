#include <fmt/format.h>
#include <poll.h>

#include <deque>

#include "codec/compile/profile/input_error.hpp"
#include "codec/simulate/plan_judge.hpp"
#include "tools/capture/capture.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/files.hpp"
#include "tools/stage/game_socket.hpp"

namespace tightwire {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Stands in for the game's server and all of its players, and judges each arrival.
class Replay {
 public:
  Replay(const Plan& plan, const Address& server, const Address& proxy)
      : judge_(plan), server_(server), proxy_(proxy) {
    waits_.push_back({server_.socket().descriptor(), POLLIN, 0});
  }

  /// Players join one by one with a greeting, which tells whose address is whose.
  void join() {
    Player& player = players_.emplace_back(
        Player{GameSocket({.ip = proxy_.is_v4() ? Address::mapped({}) : Address::Ip{}})});
    waits_.push_back({player.socket.socket().descriptor(), POLLIN, 0});
    const std::string greeting = fmt::format("\x0f tightwire replay {}", players_.size());
    for (int attempt = 0; attempt < 5; ++attempt) {
      player.socket.send(proxy_, as_bytes(greeting));
      while (const auto arrival = server_.receive(1s)) {
        if (as_text(arrival->bytes) != greeting) continue;
        player.seen_as = arrival->from;
        by_address_[arrival->from] = &player;
        return;
      }
    }
    throw InputError(fmt::format("nothing sent to {} reached {}; are both proxies running?",
                                 proxy_.text(), server_.address().text()));
  }

  void send(std::size_t index, Direction direction, Bytes datagram) {
    Player& player = players_[index];
    std::deque<ByteBuffer>& flying = player.flying[static_cast<std::size_t>(direction)];
    if (flying.size() == most_flying) flying.pop_front();
    flying.emplace_back(datagram.begin(), datagram.end());
    ++sent;
    if (direction == Direction::to_server) {
      player.socket.send(proxy_, datagram);
    } else {
      server_.send(player.seen_as, datagram);
    }
  }

  void listen_until(Clock::time_point end) {
    do {
      const auto left = std::chrono::ceil<std::chrono::milliseconds>(end - Clock::now());
      poll(waits_.data(), waits_.size(), static_cast<int>(std::clamp(left, 0ms, 1000ms).count()));
      while (const auto arrival = server_.receive(0ms)) {
        if (const auto found = by_address_.find(arrival->from); found != by_address_.end())
          take(*found->second, Direction::to_server, arrival->bytes);
      }
      for (std::size_t i = 0; i < players_.size(); ++i) {
        if (waits_[i + 1].revents == 0) continue;
        while (const auto arrival = players_[i].socket.receive(0ms))
          take(players_[i], Direction::to_client, arrival->bytes);
      }
    } while (Clock::now() < end);
  }

  std::size_t sent = 0, faithful = 0, wrong = 0;

 private:
  /// An older datagram that has not arrived counts as lost.
  static constexpr std::size_t most_flying = 256;

  struct Player {
    GameSocket socket;
    Address seen_as{};
    std::array<std::deque<ByteBuffer>, 2> flying{};
  };

  void take(Player& player, Direction direction, Bytes got) {
    if (as_text(got).starts_with("\x0f tightwire replay ")) return;
    std::deque<ByteBuffer>& flying = player.flying[static_cast<std::size_t>(direction)];
    const auto match = std::ranges::find_if(flying, [&](const ByteBuffer& each) {
      return judge_.compare(direction, each, got).empty();
    });
    if (match != flying.end()) {
      flying.erase(match);
      ++faithful;
    } else if (++wrong == 1) {
      fmt::print("A datagram {} arrived wrong: {}\n", name_of(direction),
                 flying.empty() ? "it was never sent" : judge_.compare(direction, flying[0], got));
    }
  }

  PlanJudge judge_;
  GameSocket server_;
  Address proxy_;
  std::deque<Player> players_;
  std::map<Address, Player*> by_address_;
  std::vector<pollfd> waits_;
};

Address address_flag(const char* flag, const std::string& text) try {
  return HostPort::parse(text).resolve().front();
} catch (const std::invalid_argument& error) {
  throw InputError(fmt::format("{}: {}", flag, error.what()));
}

}  // namespace

int ReplayCommand::run() const {
  const std::shared_ptr<const Plan> loaded = load_plan(plan);
  const std::uint16_t port = server_port_of(*loaded);
  if (capture == "-") throw InputError("replay reads its capture twice, so it needs a file");
  std::size_t flows = 0;
  read_game_traffic(capture, port,
                    [&](const GameDatagram& each) { flows = std::max(flows, each.flow + 1); });
  const std::size_t count = players != 0 ? players : flows;

  raise_descriptor_limit();
  Replay replay(*loaded, address_flag("--server", server), address_flag("--connect", proxy));
  for (std::size_t i = 0; i < count; ++i) replay.join();

  Clock::time_point due = Clock::now();
  std::optional<Time> last;
  read_game_traffic(capture, port, [&](const GameDatagram& each) {
    const Time gap = std::clamp<Time>(each.time - last.value_or(each.time), {}, 1s);
    last = each.time;
    due += std::chrono::duration_cast<Clock::duration>(gap / speed);
    replay.listen_until(due);
    for (std::size_t player = each.flow; player < count; player += flows)
      replay.send(player, each.direction, each.payload);
  });
  replay.listen_until(Clock::now() + 1s);

  const std::size_t lost = replay.sent - std::min(replay.sent, replay.faithful + replay.wrong);
  fmt::print("replay: {} players, {} datagrams sent, {} faithful, {} wrong, {} lost\n", count,
             replay.sent, replay.faithful, replay.wrong, lost);
  const bool lost_too_many =
      static_cast<double>(lost) > max_loss * static_cast<double>(replay.sent);
  return replay.wrong != 0 || lost_too_many ? 1 : 0;
}

}  // namespace tightwire
