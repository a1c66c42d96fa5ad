#include <fmt/format.h>

#include <sstream>
#include <utility>

#include "codec/compile/profile/files.hpp"
#include "conformance/runner/child_adapter.hpp"
#include "conformance/runner/differential.hpp"
#include "tools/capture/capture.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/flag_values.hpp"

namespace tightwire {
namespace {

namespace fs = std::filesystem;

/// Beside an installed program, or else in the tree that it was built from.
fs::path golden_vectors() {
  const fs::path installed = fs::read_symlink("/proc/self/exe").parent_path().parent_path() /
                             DATA_DIR / "tightwire/vectors";
  return exists(installed) ? installed : fs::path(SOURCE_DIR "/vectors");
}

std::set<std::string> read_names(const std::string& path, std::span<const Vector> vectors) {
  std::vector<std::string> valid;
  for (const Vector& vector : vectors) valid.push_back(vector.name);
  std::set<std::string> names;
  std::string text = read_file(path, 1 << 20);
  std::istringstream lines(text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0));
  std::size_t number = 0;
  for (std::string line, name; std::getline(lines, line);) {
    ++number;
    if (!(std::istringstream(line.substr(0, line.find('#'))) >> name)) continue;
    if (std::ranges::count(valid, name) == 0)
      Location{path, number, 1}.fail(
          fmt::format("there is no vector {}{}", quote(name), suggest(name, valid)));
    names.insert(name);
  }
  return names;
}

Scorecard run_vectors(const ConformanceCommand& command, Adapter& adapter) {
  std::vector<Vector> vectors =
      load_vectors(command.vectors.empty() ? golden_vectors() : fs::path(command.vectors));
  Scorecard scorecard(command.known_failures.empty() ? std::set<std::string>()
                                                     : read_names(command.known_failures, vectors));
  std::erase_if(vectors, [&](const Vector& vector) {
    const std::string text = fmt::format("{} {}", vector.name, fmt::join(vector.covers, " "));
    const auto matches = [&](const std::string& filter) {
      return text.find(filter) != std::string::npos;
    };
    return (!command.filters.empty() && std::ranges::none_of(command.filters, matches)) ||
           (!command.levels.empty() && std::ranges::count(command.levels, vector.level) == 0);
  });
  if (vectors.empty()) throw InputError("no vector matches --filter and --level");
  for (std::size_t i = 0; i < vectors.size(); ++i) {
    scorecard.add(vectors[i], run_vector(vectors[i], adapter));
    if (!scorecard.is_hopeless()) continue;
    fmt::print("The program broke down three times in a row, so {} vectors were not run.\n",
               vectors.size() - i - 1);
    break;
  }
  return scorecard;
}

Scorecard run_differential(const ConformanceCommand& command, Adapter& adapter) {
  const std::unique_ptr<Adapter> reference = make_builtin_adapter();
  Scorecard scorecard;
  std::size_t datagrams = 0;
  for (std::uint64_t seed = command.seed;
       datagrams < command.differential && !scorecard.has_failures(); ++seed) {
    for (const Script& script : generate_scripts(seed)) {
      datagrams += datagrams_in(script);
      Vector vector = with_answers({fmt::format("differential/seed_{}", seed),
                                    "session",
                                    {},
                                    "a disagreement that a generated session found"},
                                   script, *reference);
      std::optional<Mismatch> mismatch = run_vector(vector, adapter);
      if (mismatch && !mismatch->is_breakdown) {
        vector = shrink(std::move(vector), *reference, adapter);
        mismatch = run_vector(vector, adapter).value_or(*mismatch);
      }
      scorecard.add(vector, mismatch);
      if (!mismatch) continue;
      const fs::path file = fs::path(command.findings) / fmt::format("seed_{}.json", seed);
      create_directories(file.parent_path());
      write_file(file, format_vectors({&vector, 1}));
      fmt::print("Saved as {}, in {} steps.\n", file.string(), vector.steps.size());
      break;
    }
  }
  fmt::print("Compared on {} datagrams.\n", datagrams);
  return scorecard;
}

/// One session, with some loss and reordering, from the start of each of a capture's first flows.
void record_vectors(const ConformanceCommand& command) {
  constexpr std::size_t most_flows = 8;
  constexpr std::size_t most_datagrams = 500;
  refuse_overwrite(command.record, "--record", {command.plan, command.capture});
  const std::shared_ptr<const Plan> plan = load_plan(command.plan);
  std::array<std::vector<std::tuple<Time, Direction, ByteBuffer>>, most_flows> flows;
  read_game_traffic(command.capture, server_port_of(*plan), [&](const GameDatagram& each) {
    if (each.flow >= most_flows || flows[each.flow].size() == most_datagrams) return;
    flows[each.flow].emplace_back(each.time, each.direction,
                                  ByteBuffer(each.payload.begin(), each.payload.end()));
  });

  Workspace work;
  ScriptRecorder recorder;
  std::vector<Vector> vectors;
  for (const auto& flow :
       std::span(flows.begin(), std::ranges::find_if(flows, std::ranges::empty))) {
    Simulation link({plan}, {plan}, work, vectors.size());
    link.open();
    link.network = {.jitter = std::chrono::milliseconds(30), .loss = 0.05};
    Time last = std::get<Time>(flow[0]);
    for (const auto& [time, direction, datagram] : flow) {
      link.advance(std::clamp<Time>(time - std::exchange(last, time), {}, std::chrono::seconds(2)));
      link.send(direction, datagram);
    }
    link.advance(std::chrono::milliseconds(200));
    vectors.push_back(with_answers({fmt::format("recorded/flow_{}", vectors.size()),
                                    "session",
                                    {},
                                    "any difference on this game's own plan and traffic"},
                                   recorder.scripts.back(), *make_builtin_adapter()));
  }
  write_file(command.record, format_vectors(vectors));
  fmt::print(
      "Recorded {} vectors. They hold the capture's datagrams, so keep them as private as it is.\n",
      vectors.size());
}

}  // namespace

int ConformanceCommand::run() const {
  if (!record.empty()) {
    record_vectors(*this);
    return 0;
  }
  refuse_overwrite(junit, "--junit", {known_failures});
  refuse_overwrite(junit, "--junit", program);
  const auto patience =
      std::chrono::ceil<std::chrono::milliseconds>(duration_flag("--timeout", timeout));
  const std::unique_ptr<Adapter> adapter =
      program.empty() ? make_builtin_adapter(differential != 0 ? InstructionSet::portable
                                                               : best_instruction_set())
                      : std::make_unique<ChildAdapter>(program, patience);
  const Scorecard scorecard =
      differential != 0 ? run_differential(*this, *adapter) : run_vectors(*this, *adapter);
  if (!junit.empty()) write_file(junit, scorecard.junit());
  fmt::print("{}", scorecard.summary());
  return scorecard.has_failures() ? 1 : 0;
}

}  // namespace tightwire
