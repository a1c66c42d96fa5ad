// Times the proxy beside nginx: proxy_bench CORPUS [SOAK_SECONDS]

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "tools/bench/load.hpp"
#include "tools/report/text_table.hpp"
#include "tools/stage/stage.hpp"

namespace tightwire {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using Rows = std::vector<std::vector<std::string>>;

const std::string program = BINARY_DIR "/tightwire";

/// `duplex.toml` of a corpus, trained on the captures beside its schemas.
struct Duplex {
  explicit Duplex(const fs::path& corpus) {
    const Profile profile = Profile::load(corpus / "duplex.toml");
    TrainingSet training;
    for (const Setting& schema : profile.top.need("schema", "").items()) {
      const fs::path game = (corpus / schema.text()).parent_path();
      for (const Direction direction : both_directions) {
        add_flows(training, read_flows(game / "train.pcap", profile.server_port, direction),
                  direction);
        for (Flow& flow : read_flows(game / "eval.pcap", profile.server_port, direction)) {
          std::ranges::move(
              flow.datagrams,
              std::back_inserter(traffic[static_cast<std::size_t>(direction)].datagrams));
        }
      }
    }
    plan = Plan::load(compile_plan(profile, training));
    plan_file = folder.write("duplex.plan", as_text(plan->file));
  }

  TemporaryFolder folder;
  std::array<Flow, 2> traffic;
  std::shared_ptr<const Plan> plan;
  std::string plan_file;
};

/// Relays in a row, from the server outward. The first is the one that is measured.
class Chain {
 public:
  Chain(const Duplex& duplex, const Address& server) : entrance(server), duplex_(duplex) {}

  void add_nginx() {
    const Address listen = free_address();
    const std::string config = fmt::format(
        "load_module /usr/lib/nginx/modules/ngx_stream_module.so; daemon off; master_process off; "
        "pid {}.pid;\n"
        "events {{ worker_connections 16384; multi_accept on; }}\n"
        "stream {{ server {{ listen {} udp rcvbuf=16m sndbuf=16m; proxy_pass {}; }} }}\n",
        listen.port, listen.text(), entrance.text());
    start({"/usr/sbin/nginx", "-e", "stderr", "-p", folder_ / "", "-c",
           folder_.write(fmt::format("{}.conf", listen.port), config)},
          listen);
  }

  /// With a longer idle timeout, the sessions that a soak leaves would use up the ports.
  void add_tightwire(const char* mode, const char* listen_flag) {
    const Address listen = free_address();
    start({program, mode, "--plan", duplex_.plan_file, listen_flag, listen.text(), "--upstream",
           entrance.text(), "--state-dir", folder_ / "", "--max-sessions-per-address", "20000",
           "--idle-timeout", "30s"},
          listen);
  }

  [[nodiscard]] Usage usage(std::size_t index = 0) const {
    return index < relays_.size() ? usage_of(relays_[index].id()) : Usage();
  }

  Address entrance;

 private:
  void start(const std::vector<std::string>& command, const Address& listen) {
    await_listener(relays_.emplace_back(command, ChildProcess::Options{true}), listen.port);
    entrance = listen;
  }

  const Duplex& duplex_;
  TemporaryFolder folder_;
  std::deque<ChildProcess> relays_;
};

/// Two hops each, so that the measured one sees the same kind of neighbour.
constexpr std::array<std::pair<const char*, void (*)(Chain&)>, 4> setups{{
    {"nginx", [](Chain& chain) { chain.add_nginx(), chain.add_nginx(); }},
    {"serve",
     [](Chain& chain) {
       chain.add_tightwire("serve", "--listen"), chain.add_tightwire("connect", "--listen");
     }},
    {"plain",
     [](Chain& chain) { chain.add_tightwire("serve", "--plain-listen"), chain.add_nginx(); }},
    {"direct", [](Chain& /*chain*/) {}},
}};

double quantile(std::vector<double> values, double share) {
  const auto place =
      values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size()));
  std::ranges::nth_element(values, place);
  return values.empty() ? 0 : *place;
}

void compare(const Duplex& duplex, std::size_t players, double turns_per_second, Rows& rows) {
  constexpr int rounds = 5;
  struct Figures {
    std::vector<double> cpu, median, tail;
    std::size_t lost = 0;
  };
  std::array<Figures, setups.size()> all;
  for (int round = 0; round < rounds; ++round) {
    for (std::size_t i = 0; i < setups.size(); ++i) {
      Load load(duplex.traffic, nullptr);
      Chain chain(duplex, load.server_address());
      setups[i].second(chain);
      load.join(chain.entrance, players);
      (void)load.play(players > 1000 ? 1200ms : 300ms, turns_per_second);
      const double before = chain.usage().cpu_seconds;
      const Load::Result result = load.play(700ms, turns_per_second);
      all[i].cpu.push_back(1e6 * (chain.usage().cpu_seconds - before) /
                           static_cast<double>(result.arrived));
      all[i].median.push_back(quantile(result.delays, 0.5));
      all[i].tail.push_back(quantile(result.delays, 0.99));
      all[i].lost += result.sent - std::min(result.sent, result.arrived);
    }
  }
  for (std::size_t i = 0; i < setups.size(); ++i) {
    const double cpu = quantile(all[i].cpu, 0.5);
    rows.push_back(
        {fmt::to_string(players), fmt::format("{}", 2 * turns_per_second), setups[i].first,
         fmt::format("{:.2f}", cpu), fmt::format("{:.2f}", cpu / quantile(all[0].cpu, 0.5)),
         fmt::format("{:.0f}", quantile(all[i].median, 0.5)),
         fmt::format("{:.0f}", quantile(all[i].tail, 0.5)), fmt::to_string(all[i].lost)});
  }
}

/// The most turns a second that Tightwire's pair and the load carry together: each rate is a tenth
/// higher, until they fall behind or lose one datagram in a thousand.
double full_load(const Duplex& duplex, std::size_t players) {
  constexpr std::chrono::duration<double> span = 500ms;
  Load load(duplex.traffic, nullptr);
  Chain chain(duplex, load.server_address());
  setups[1].second(chain);
  load.join(chain.entrance, players);
  const auto carries = [&](double turns) {
    const Load::Result result =
        load.play(std::chrono::duration_cast<std::chrono::milliseconds>(span), turns);
    return static_cast<double>(result.sent) > 0.95 * 2 * turns * span.count() &&
           1000 * result.arrived > 999 * result.sent;
  };
  double turns = 10000;
  for (int failures = 0; failures < 3;) {  // One stall of the machine must not end the search.
    const bool holds = carries(1.1 * turns);
    failures = holds ? 0 : failures + 1;
    if (holds) turns *= 1.1;
  }
  return std::round(turns);
}

/// Returns whether every datagram was right, nearly all arrived, and the second half stayed flat.
bool soak(const Duplex& duplex, std::chrono::seconds span) {
  constexpr std::size_t players = 10000;
  PlanJudge judge(*duplex.plan);
  Load load(duplex.traffic, &judge);
  Chain chain(duplex, load.server_address());
  chain.add_tightwire("serve", "--listen");
  chain.add_tightwire("connect", "--listen");
  load.join(chain.entrance, players);
  fmt::print(
      "seconds     sent  arrived  wrong  serve KiB  descriptors  connect KiB  descriptors\n");
  bool is_right = true;
  Usage halfway;
  for (int tenth = 1; tenth <= 10; ++tenth) {
    const Load::Result result = load.play(std::chrono::milliseconds(span) / 10, players / 4.0, 50);
    const Usage serve = chain.usage(0);
    const Usage connect = chain.usage(1);
    fmt::print("{:7} {:8} {:8} {:6} {:10} {:12} {:12} {:12}\n", span.count() * tenth / 10,
               result.sent, result.arrived, result.wrong, serve.resident_kib, serve.descriptors,
               connect.resident_kib, connect.descriptors);
    (void)std::fflush(stdout);
    if (tenth <= 5) halfway = serve;
    is_right &= result.wrong == 0 && 100 * result.arrived > 99 * result.sent &&
                20 * serve.resident_kib < 21 * halfway.resident_kib &&
                20 * serve.descriptors < 21 * halfway.descriptors;
  }
  return is_right;
}

int run(std::span<char*> arguments) {
  if (arguments.size() < 2 || !exists(fs::path(arguments[1]) / "duplex.toml")) {
    fmt::print("The proxy is timed only on a corpus that has a duplex.toml.\n");
    return 0;
  }
  raise_descriptor_limit();
  const Duplex duplex(arguments[1]);
  if (arguments.size() > 2)
    return soak(duplex, std::chrono::seconds(std::stoul(arguments[2]))) ? 0 : 1;
  Rows rows{
      {"players", "datagrams/s", "relay", "CPU us", "CPU / nginx", "median us", "99% us", "lost"}};
  compare(duplex, 1, 1000, rows);
  compare(duplex, 256, 256 * 60, rows);
  compare(duplex, 2000, 2000 * 15, rows);
  compare(duplex, 256, std::round(full_load(duplex, 256) / 2), rows);
  fmt::print(
      "CPU for each datagram in the relay beside the server, and the delay through two relays. The "
      "last rows are at half of full load.\n{}",
      format_table(rows));
  return 0;
}

}  // namespace
}  // namespace tightwire

int main(int argc, char** argv) try {
  return tightwire::run({argv, static_cast<std::size_t>(argc)});
} catch (const std::exception& error) {
  (void)std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
