// Plays the arena game through both proxies, and reports the bytes and the errors.
//
//   tightwire-demo FOLDER [RELAY ARG...]
//
// FOLDER gets the game's captures and its plan. RELAY stands in for "tightwire connect", and takes
// the same --plan, --listen and --upstream. TIGHTWIRE names another tightwire program to use.
// With TIGHTWIRE_DEMO_SOLO set there is one player, for a relay that takes no more.

#include <fmt/format.h>

#include <deque>
#include <thread>

#include "codec/compile/profile/files.hpp"
#include "codec/compile/profile/profile.hpp"
#include "codec/simulate/fidelity.hpp"
#include "tools/capture/capture_writer.hpp"
#include "tools/demo/arena.hpp"
#include "tools/report/text_table.hpp"
#include "tools/stage/game_socket.hpp"
#include "tools/stage/stage.hpp"

namespace tightwire {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t player_count = 6;
constexpr int seconds_recorded = 60;
constexpr int seconds_played = 4;
constexpr Time tick_length = Time(1s) / arena::ticks_per_second;
constexpr const char* profile_path = SOURCE_DIR "/tools/demo/arena.toml";

arena::Bot bot_for(std::size_t player) { return arena::Bot(fmt::format("bot {}", player + 1)); }

/// Plays a match with no network, and writes what tcpdump would have seen.
void record_match(const std::string& path, unsigned seed) {
  CaptureWriter capture(path);
  const Address server_address = address_of("127.0.0.1", 7777);
  arena::Server server(seed);
  std::vector<arena::Bot> bots;
  for (std::size_t player = 0; player < player_count; ++player) bots.push_back(bot_for(player));
  for (int tick = 0; tick < seconds_recorded * arena::ticks_per_second; ++tick, server.step()) {
    for (std::uint32_t player = 0; player < player_count; ++player) {
      const Address client{server_address.ip, 50000 + player};
      const std::string snapshot = tick == 0 ? "" : server.snapshot_for(player);
      const std::string input = bots[player].answer(snapshot);
      server.take_input(player, input);
      if (tick != 0) capture.add({tick * tick_length, server_address, client, as_bytes(snapshot)});
      capture.add({tick * tick_length, client, server_address, as_bytes(input)});
    }
  }
}

/// The game on real sockets. Each datagram that arrives is judged against the one that was sent.
class Match {
 public:
  explicit Match(const Profile& profile)
      : snapshots(profile, profile.schema.message("arena.Snapshot", {})),
        inputs(profile, profile.schema.message("arena.Input", {})) {}

  /// Players join one by one, which tells whose address is whose.
  void join(const Address& relay) {
    Player& player = players_.emplace_back(
        Player{bot_for(players_.size()), GameSocket(address_of("127.0.0.1")), relay});
    send_input(player, "");
    const std::optional<GameSocket::Arrival> arrival = server_socket.receive(30s);
    if (!arrival) throw std::runtime_error("a player's first datagram never reached the server");
    player.seen_as = arrival->from;
    take_input(*arrival);
  }

  void play() {
    auto next_tick = std::chrono::steady_clock::now();
    for (int tick = 0; tick < seconds_played * arena::ticks_per_second; ++tick) {
      server_.step();
      for (std::size_t i = 0; i < players_.size(); ++i)
        server_socket.send(players_[i].seen_as,
                           as_bytes(players_[i].snapshots.emplace_back(server_.snapshot_for(i))));
      next_tick += tick_length;
      while (std::chrono::steady_clock::now() < next_tick) pump();
    }
    const auto is_quiet = [&] {
      pump();
      return std::ranges::all_of(players_, [](const Player& player) {
        return player.snapshots.empty() && player.inputs.empty();
      });
    };
    if (!eventually(is_quiet)) throw std::runtime_error("datagrams were lost");
  }

  GameSocket server_socket{address_of("127.0.0.1")};
  Fidelity snapshots, inputs;

 private:
  struct Player {
    arena::Bot bot;
    GameSocket socket;
    Address relay, seen_as{};
    std::deque<std::string> snapshots{}, inputs{};  ///< Those on their way.
  };

  static std::string judged(Fidelity& fidelity, std::deque<std::string>& sent, Bytes got) {
    const std::string fault =
        sent.empty() ? "it was never sent" : fidelity.compare(as_bytes(sent.front()), got);
    if (!fault.empty()) throw std::runtime_error("a datagram arrived wrong: " + fault);
    sent.pop_front();
    return std::string(as_text(got));
  }

  static void send_input(Player& player, const std::string& snapshot) {
    player.socket.send(player.relay,
                       as_bytes(player.inputs.emplace_back(player.bot.answer(snapshot))));
  }

  void take_input(const GameSocket::Arrival& arrival) {
    const auto player = static_cast<std::size_t>(
        std::ranges::find(players_, arrival.from, &Player::seen_as) - players_.begin());
    server_.take_input(player, judged(inputs, players_.at(player).inputs, arrival.bytes));
  }

  void pump() {
    while (const auto arrival = server_socket.receive(1ms)) take_input(*arrival);
    for (Player& player : players_) {
      while (const auto arrival = player.socket.receive(0ms))
        send_input(player, judged(snapshots, player.snapshots, arrival->bytes));
    }
  }

  arena::Server server_{3};
  std::vector<Player> players_;
};

void report(const RunningProxy& serve, const Match& match) {
  std::vector<std::vector<std::string>> bytes{
      {"direction", "datagrams", "bytes before", "bytes after", "share"}};
  for (const Direction direction : {Direction::to_client, Direction::to_server}) {
    const auto metric = [&](const char* name) {
      return serve.metric(fmt::format("{}{{direction=\"{}\"", name, name_of(direction)));
    };
    const double count = metric("datagrams_total");
    const double before = metric("datagram_bytes_total") / count;
    const double after = metric("packet_bytes_total") / count;
    bytes.push_back({std::string(name_of(direction)), fmt::format("{}", count),
                     fmt::format("{:.1f}", before), fmt::format("{:.1f}", after),
                     fmt::format("{:.0f}%", 100 * after / before)});
  }
  std::vector<std::vector<std::string>> errors{{"lossy field", "worst error", "bound"}};
  for (const Fidelity* fidelity : {&match.snapshots, &match.inputs}) {
    for (const auto& [field, error] : fidelity->errors.fields)
      errors.push_back(
          {field, fmt::format("{:.5f}", error.worst), fmt::format("{:.5f}", error.bound)});
  }
  fmt::print("\nMean UDP payload, with handshakes and headers:\n{}\n{}", format_table(bytes),
             format_table(errors));
  if (serve.metric("raw_links_total") != 0) throw std::runtime_error("a link did not use the plan");
}

void run(const std::filesystem::path& folder, std::vector<std::string> relay_command) {
  const char* const chosen =
      std::getenv("TIGHTWIRE");  // NOLINT(concurrency-mt-unsafe): there is one thread.
  const std::string program = chosen != nullptr ? chosen : BINARY_DIR "/tightwire";
  const std::string plan = folder / "arena.plan";
  create_directories(folder);
  fmt::print("Recording two matches in {}, and training a plan on the first.\n", folder.string());
  record_match(folder / "first.pcap", 1);
  record_match(folder / "second.pcap", 2);
  ChildProcess compile(
      {program, "compile", profile_path, "--train", folder / "first.pcap", "-o", plan}, {true});
  if (compile.wait(after(5min)) != 0) throw std::runtime_error(compile.output);

  fmt::print("Playing a third for {} seconds: {} bots, through two proxies, to the server.\n",
             seconds_played, player_count);
  const Profile profile = Profile::load(profile_path);
  Match match(profile);
  const TemporaryFolder state;
  const RunningProxy serve(
      {program, "serve", "--plan", plan, "--upstream", match.server_socket.address().text()},
      free_address(), state / "serve");
  const Address relay = free_address();
  if (relay_command.empty()) relay_command = {program, "connect", "--state-dir", state / "connect"};
  relay_command.insert(relay_command.end(), {"--plan", plan, "--listen", relay.text(), "--upstream",
                                             serve.listen.text()});
  ChildProcess connect(relay_command, {true});
  await_listener(connect, relay.port);
  const bool takes_one_player =
      std::getenv("TIGHTWIRE_DEMO_SOLO") != nullptr;  // NOLINT(concurrency-mt-unsafe)
  for (std::size_t player = 0; player < (takes_one_player ? 1 : player_count); ++player)
    match.join(relay);
  match.play();
  report(serve, match);
}

}  // namespace
}  // namespace tightwire

int main(int argc, char** argv) try {
  if (argc < 2) throw std::runtime_error("usage: tightwire-demo FOLDER [RELAY ARG...]");
  tightwire::run(argv[1], {argv + 2, argv + argc});
} catch (const std::exception& error) {
  (void)std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
