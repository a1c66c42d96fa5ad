// All targets in one libFuzzer program. libFuzzer ignores arguments that start with two dashes:
//
//   --target=NAME   the target to run; without it, the names are printed
//   --plan=FILE     a studio's own plan
//   --seeds=DIR     writes the target's seeds there, from --capture=FILE if that is given
//   --warm          compiles the games first, which would otherwise take from the fuzzing time
//   --vectors=DIR   writes what each input file does as conformance vectors, and fuzzes nothing

#include <fmt/format.h>

#include <utility>

#include "codec/compile/profile/files.hpp"
#include "conformance/runner/vector_file.hpp"
#include "fuzz/targets/games.hpp"
#include "fuzz/targets/targets.hpp"
#include "tools/capture/capture.hpp"

namespace tightwire::fuzz {
namespace {

namespace fs = std::filesystem;

const Target* chosen = nullptr;

/// A few consecutive datagrams each, from the start of a capture.
std::vector<ByteBuffer> captured_seeds(const std::string& capture) {
  constexpr std::size_t most_seeds = 200;
  constexpr std::size_t datagrams_in_a_seed = 12;
  std::vector<ByteBuffer> seeds;
  std::map<std::pair<std::uint64_t, Direction>, std::vector<ByteBuffer>> flows;
  read_game_traffic(capture, server_port_of(*own_plan), [&](const GameDatagram& datagram) {
    if (seeds.size() == most_seeds) return;
    std::vector<ByteBuffer>& run = flows[{datagram.flow, datagram.direction}];
    run.emplace_back(datagram.payload.begin(), datagram.payload.end());
    if (run.size() == datagrams_in_a_seed)
      seeds.push_back(datagram_input(0, datagram.direction, std::exchange(run, {})));
  });
  for (const auto& [flow, run] : flows) {
    if (!run.empty() && seeds.size() < most_seeds)
      seeds.push_back(datagram_input(0, flow.second, run));
  }
  return seeds;
}

void write_vectors(const fs::path& folder, const std::vector<std::string>& inputs) {
  const std::unique_ptr<Adapter> reference = make_builtin_adapter();
  for (const std::string& input : inputs) {
    const std::string name =
        fmt::format("{}-{}", chosen->name, fs::path(input).filename().string());
    ScriptRecorder recorder;
    chosen->run(as_bytes(read_file(input, 1 << 20)));
    std::vector<Vector> vectors;
    for (const Script& script : recorder.scripts) {
      vectors.push_back(with_answers({fmt::format("{}/{}", name, vectors.size()),
                                      "session",
                                      {},
                                      "what a fuzzer found interesting"},
                                     script, *reference));
    }
    if (!vectors.empty()) write_file(folder / (name + ".json"), format_vectors(vectors));
  }
}

/// Returns whether to go on and fuzz.
bool set_up(std::span<char*> arguments) {
  std::map<std::string, std::string> options;
  std::vector<std::string> inputs;
  for (const std::string argument : arguments.subspan(1)) {
    if (argument.starts_with("--"))
      options[argument.substr(2, argument.find('=') - 2)] = argument.substr(argument.find('=') + 1);
    if (!argument.starts_with("-")) inputs.push_back(argument);
  }
  if (!options.contains("target")) {
    for (const Target& target : all_targets()) fmt::print("{}\n", target.name);
    return false;
  }
  chosen = &target_named(options["target"]);
  if (options.contains("plan")) own_plan = load_plan(options["plan"]);
  if (options.contains("warm") && chosen->uses_every_game && !own_plan) {
    for (std::size_t i = 0; i < 2 * game_count; ++i) (void)game_at(i / 2, i % 2 != 0);
  }
  if (options.contains("vectors")) write_vectors(options["vectors"], inputs);
  if (options.contains("seeds")) {
    const std::vector<ByteBuffer> seeds = own_plan && options.contains("capture")
                                              ? captured_seeds(options["capture"])
                                              : chosen->seeds();
    for (std::size_t i = 0; i < seeds.size(); ++i)
      write_file(fs::path(options["seeds"]) / fmt::format("seed-{}", i), as_text(seeds[i]));
  }
  return !options.contains("seeds") && !options.contains("vectors");
}

}  // namespace
}  // namespace tightwire::fuzz

// NOLINTBEGIN(readability-identifier-naming, concurrency-mt-unsafe): libFuzzer's interface.
extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) try {
  if (!tightwire::fuzz::set_up({*argv, static_cast<std::size_t>(*argc)})) std::exit(0);
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  const bool is_bad_usage = dynamic_cast<const tightwire::InputError*>(&error) != nullptr;
  std::exit(is_bad_usage ? 2 : 1);
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) try {
  tightwire::fuzz::chosen->run({data, size});
  return 0;
} catch (const std::exception& error) {
  fmt::print(stderr, "ERROR: broken promise: {}\n", error.what());
  std::abort();
}
// NOLINTEND(readability-identifier-naming, concurrency-mt-unsafe)
