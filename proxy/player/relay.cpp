// Carries one player's game, which cannot be changed, to `tightwire serve`. It is also the example
// of the C++ interface.

#include <fstream>
#include <iostream>
#include <map>
#include <tightwire/tightwire.hpp>

#include "proxy/player/player_socket.hpp"

namespace tightwire {
namespace {

using namespace std::chrono_literals;

constexpr const char* usage =
    "usage: tightwire-relay --listen HOST:PORT --upstream HOST:PORT [--plan PLAN]";

/// A game that restarts comes from a new port. It takes over once the old one is this quiet.
constexpr auto takeover_after = 2s;

/// An open link keeps its session on the server, so it is given up when the game has gone.
constexpr auto idle_timeout = 60s;

std::vector<std::uint8_t> read_plan(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::vector<std::uint8_t> plan(std::istreambuf_iterator<char>(file), {});
  if (plan.empty()) throw std::runtime_error("cannot read a plan from " + path);
  return plan;
}

struct Session {
  Session(const std::string& server, Client::Bytes plan)
      : upstream(server, false), client(upstream, plan) {}

  PlayerSocket upstream;
  Client client;
};

/// Null while the network is down. A lookup blocks, so one that failed is not tried again at once.
std::unique_ptr<Session> try_session(const std::string& server, Client::Bytes plan) {
  static std::chrono::steady_clock::time_point next_try;
  if (std::chrono::steady_clock::now() < next_try) return nullptr;
  try {
    return std::make_unique<Session>(server, plan);
  } catch (const std::runtime_error& error) {
    std::cerr << error.what() << '\n';
    next_try = std::chrono::steady_clock::now() + 1s;
    return nullptr;
  }
}

[[noreturn]] void relay(const std::string& listen, const std::string& server, Client::Bytes plan) {
  auto session = std::make_unique<Session>(server, plan);
  PlayerSocket game(listen, true);
  std::optional<std::chrono::steady_clock::time_point> last_heard;
  auto last_active = std::chrono::steady_clock::now();
  std::vector<std::uint8_t> buffer(TIGHTWIRE_MAX_DATAGRAM);
  for (;;) {
    game.await_either(session ? session->upstream : game,
                      session ? session->client.patience() : 1s);
    const int size = game.receive(buffer);
    const auto now = std::chrono::steady_clock::now();
    if (now - last_active > idle_timeout) session.reset();
    const bool is_player = !last_heard || game.sender == game.peer;
    if (size >= 0 && (is_player || now - *last_heard > takeover_after)) {
      if (!is_player || !session) session = try_session(server, plan);
      game.peer = game.sender;
      last_heard = last_active = now;
      if (session) session->client.send(std::span(buffer).first(size));
    }
    if (!session) continue;
    for (; const auto datagram = session->client.receive(); last_active = now) game.send(*datagram);
  }
}

}  // namespace
}  // namespace tightwire

int main(int argc, char** argv) try {
  std::map<std::string, std::string> flags;
  for (int i = 1; i + 1 < argc; i += 2) flags[argv[i]] = argv[i + 1];
  const bool has_plan = flags.contains("--plan");
  if (argc != (has_plan ? 7 : 5) || !flags.contains("--listen") || !flags.contains("--upstream"))
    throw std::runtime_error(tightwire::usage);
  tightwire::relay(flags["--listen"], flags["--upstream"],
                   has_plan ? tightwire::read_plan(flags["--plan"]) : std::vector<std::uint8_t>());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
