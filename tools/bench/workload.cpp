#include "tools/bench/workload.hpp"

#include <fmt/format.h>

#include <cmath>
#include <protozero/pbf_writer.hpp>
#include <random>
#include <set>

#include "codec/compile/profile/files.hpp"
#include "tools/bench/enet_flow.hpp"
#include "tools/capture/capture.hpp"

namespace tightwire {
namespace {

namespace fs = std::filesystem;
using protozero::pbf_writer;
using Random = std::mt19937_64;

/// Writes one tick's datagram.
using Source = std::function<void(std::uint32_t tick, pbf_writer&)>;

double uniform(Random& random, double low, double high) {
  return std::uniform_real_distribution(low, high)(random);
}

Source pings(Random& random) {
  return [&random, stick = 0.5](std::uint32_t tick, pbf_writer& out) mutable {
    stick += uniform(random, -0.02, 0.02);
    out.add_uint32(1, 1000 + tick);
    out.add_float(2, static_cast<float>(stick));
    out.add_uint32(3, 1 + tick / 40 % 7);
  };
}

/// Half of the bodies rest, and the others wander.
Source crowd(Random& random, std::uint32_t count) {
  std::vector<std::array<double, 6>> bodies(count);
  for (auto& body : bodies) std::ranges::generate(body, [&] { return uniform(random, -500, 500); });
  return [&random, bodies](std::uint32_t tick, pbf_writer& out) mutable {
    out.add_uint32(1, 1 + tick);
    for (std::uint32_t id = 1; id <= bodies.size(); ++id) {
      std::array<double, 6>& body = bodies[id - 1];
      for (std::size_t axis = 0; axis < 3 && id * 2654435761U >> 31 != 0; ++axis) {
        body[3 + axis] += uniform(random, -5, 5);
        body[axis] += body[3 + axis] / 2000;
      }
      pbf_writer entity(out, 2);
      entity.add_uint32(1, id);
      for (const std::uint32_t vector : {0U, 1U}) {
        pbf_writer parts(entity, 2 + vector);
        for (std::uint32_t axis = 0; axis < 3; ++axis)
          parts.add_float(1 + axis, static_cast<float>(body[3 * vector + axis]));
      }
      entity.add_float(4, static_cast<float>(std::atan2(body[3], body[4])));
      entity.add_uint32(5, 1 + (id + tick / 50) % 100);
      entity.add_fixed64(6, id * 0x9E3779B97F4A7C15);
    }
  };
}

Source chat(Random& random) {
  const auto word = [](std::uint64_t seed) {
    std::string letters;
    for (Random own(seed); letters.size() < 3 + seed % 6;)
      letters += static_cast<char>('a' + own() % 26);
    return letters;
  };
  return [&random, word](std::uint32_t /*tick*/, pbf_writer& out) {
    const std::uint64_t player = random() % 24;
    out.add_string(1, "player_" + word(player));
    out.add_string(2, "channels/" + word(100 + random() % 4));
    std::string text;
    for (std::uint64_t words = 2 + random() % 10; words > 0; --words)
      text += word(1000 + random() % (1 + random() % 500)) + ' ';
    out.add_string(3, text);
    out.add_uint64(4, 0x0110000100000000 + player * 48271777);
  };
}

Source noise(Random& random) {
  return [&random](std::uint32_t /*tick*/, pbf_writer& out) {
    std::string bytes(1000, 0);
    std::ranges::generate(bytes, [&] { return static_cast<char>(random()); });
    out.add_bytes(1, bytes);
  };
}

Workload made_up(const std::string& name, const char* message, std::uint32_t ticks,
                 const std::function<Source(Random&)>& make) {
  const std::string text = fmt::format(R"(
schema = "synthetic.proto"
to_client.message = "synthetic.{}"
[fields."synthetic.Body"]
position.max_error = 0.005
velocity.max_error = 0.5
heading.max_error = 0.005
)",
                                       message);
  Workload workload{name, std::make_shared<Profile>(
                              Profile::parse(text, SOURCE_DIR "/tools/bench/synthetic.toml"))};
  Random random(ticks);
  for (std::vector<Flow>* flows : {&workload.training, &workload.flows}) {
    Flow& flow = flows->emplace_back();
    const Source source = make(random);
    for (std::uint32_t tick = 0; tick < ticks; ++tick) {
      std::string bytes;
      pbf_writer out(bytes);
      source(tick, out);
      flow.times.emplace_back(std::chrono::milliseconds(33 * tick));
      flow.datagrams.emplace_back(bytes.begin(), bytes.end());
    }
  }
  return workload;
}

}  // namespace

std::vector<Flow> read_flows(const fs::path& capture, std::uint16_t server_port,
                             Direction direction) {
  std::vector<Flow> flows;
  read_game_traffic(capture, server_port, [&](const GameDatagram& datagram) {
    if (datagram.direction != direction) return;
    flows.resize(std::max<std::size_t>(flows.size(), datagram.flow + 1));
    flows[datagram.flow].times.push_back(datagram.time);
    flows[datagram.flow].datagrams.emplace_back(datagram.payload.begin(), datagram.payload.end());
  });
  std::erase_if(flows, [](const Flow& flow) { return flow.times.empty(); });
  return flows;
}

std::vector<Workload> corpus_workloads(const fs::path& corpus) {
  std::set<fs::path> profiles;
  for (const fs::path& path : fs::recursive_directory_iterator(corpus)) {
    if (path.extension() == ".toml" && exists(path.parent_path() / "eval.pcap"))
      profiles.insert(path);
  }
  std::vector<Workload> workloads;
  for (const fs::path& path : profiles) {
    const fs::path folder = path.parent_path();
    const auto profile = std::make_shared<Profile>(Profile::load(path));
    const Direction direction =
        profile->top.has("to_client") ? Direction::to_client : Direction::to_server;
    workloads.push_back({(folder.filename() / path.stem()).string(), profile, direction,
                         read_flows(folder / "train.pcap", profile->server_port, direction),
                         read_flows(folder / "eval.pcap", profile->server_port, direction)});
  }
  if (workloads.empty()) throw InputError(corpus.string() + " has no profile beside an eval.pcap");
  Workload& wrapped = workloads.emplace_back(Workload(workloads[0]));
  wrapped.name += "+enet";
  wrapped.profile = std::make_shared<Profile>(
      Profile::parse("transport = 'enet'\n" + read_file(*profiles.begin(), Setting::max_file_size),
                     *profiles.begin()));
  for (std::vector<Flow>* flows : {&wrapped.training, &wrapped.flows})
    std::ranges::transform(*flows, flows->begin(), sent_over_enet);
  return workloads;
}

std::vector<Workload> synthetic_workloads() {
  std::vector<Workload> workloads{made_up("synthetic/tiny", "Ping", 8000, pings)};
  for (const std::uint32_t count : {10U, 100U, 1000U}) {
    workloads.push_back(made_up(fmt::format("synthetic/{}_bodies", count), "World",
                                200 + 40000 / count,
                                [count](Random& random) { return crowd(random, count); }));
  }
  workloads.push_back(made_up("synthetic/strings", "Chat", 6000, chat));
  workloads.push_back(made_up("synthetic/noise", "Blob", 2000, noise));
  return workloads;
}

const MessageType& message_of(const Workload& workload) {
  const Setting name = workload.profile->top.need(name_of(workload.direction), "")
                           .need("message", "the benchmark takes bare messages");
  return workload.profile->schema.message(name.text(), name.where());
}

void add_flows(TrainingSet& traffic, std::span<const Flow> flows, Direction direction) {
  for (std::size_t index = 0; index < flows.size(); ++index) {
    const Flow& flow = flows[index];
    for (std::size_t i = 0; i < flow.times.size(); ++i)
      traffic.add(index, direction, flow.times[i], flow.datagrams[i]);
  }
}

void train(Workload& workload) {
  TrainingSet traffic;
  add_flows(traffic, workload.training, workload.direction);
  workload.plan = Plan::load(compile_plan(*workload.profile, traffic));
}

}  // namespace tightwire
