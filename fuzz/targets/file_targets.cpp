// Files must load or be refused cleanly, and what loads must be safe to run.

#include "codec/simulate/random_traffic.hpp"
#include "codec/simulate/temporary_folder.hpp"
#include "conformance/runner/runner.hpp"
#include "fuzz/targets/games.hpp"
#include "fuzz/targets/targets.hpp"
#include "tools/capture/capture.hpp"
#include "tools/cli/proxy_options.hpp"
#include "tools/report/field_table.hpp"

namespace tightwire::fuzz {
namespace {

const TemporaryFolder& folder() {
  static const TemporaryFolder made;
  return made;
}

}  // namespace

void profile(Bytes input) try {
  const std::string_view text = as_text(input);
  const std::size_t cut = std::min(text.find('\0'), text.size());
  const std::string proto(text.substr(std::min(cut + 1, text.size())));
  if (proto.find("import") != std::string::npos || proto.size() > 2000)
    return;  // Those would reach the disk, or only be slow.
  const Game game(proto, std::string(text.substr(0, cut)), "M0");
  Choices choices(input.size());
  (void)format_field_table(*game.plan);
  const Direction direction = both_directions[choices.below(2)];
  const std::vector<ByteBuffer> datagrams = RandomTraffic(game, choices, false).next(4);
  check_round_trips(game.plan, direction, datagrams, plan_judge(*game.plan, direction),
                    workspace());
  check_hostile_peer(game.plan, direction, datagrams, choices, workspace());
} catch (const InputError&) {  // NOLINT(bugprone-empty-catch): refused cleanly.
}

void config(Bytes input) {
  static const std::string plan_file =
      folder().write("game.plan", as_text(game_at(0, false).plan->file));
  if (as_text(input).find_first_of("/\\") != std::string_view::npos)
    return;  // Its paths stay in the folder.
  const std::string file = folder().write("config.toml", as_text(input));
  for (const Mode mode : {Mode::serve, Mode::connect}) try {
      const Settings settings =
          load_settings(mode, {{"config", {file}}, {"state-dir", {folder() / "state"}}});
      promise(!settings.routes.empty() && settings.workers >= 1 &&
                  settings.sizes.shared >= PacketSizes::least &&
                  settings.sizes.whole >= settings.sizes.shared && settings.idle_timeout > Time() &&
                  settings.handshakes_per_second >= 1,
              "settings that loaded are out of range");
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): refused cleanly.
    }
}

void capture(Bytes input) try {
  std::size_t bytes = 0;
  read_game_traffic(folder().write("capture", as_text(input)), 7777,
                    [&](const GameDatagram& datagram) {
                      bytes += ByteBuffer(datagram.payload.begin(), datagram.payload.end()).size();
                      promise(datagram.payload.size() <= max_datagram_size && bytes <= input.size(),
                              "a capture gave more than it holds");
                    });
} catch (const InputError&) {  // NOLINT(bugprone-empty-catch): refused cleanly.
}

void vectors(Bytes input) try {
  static const std::unique_ptr<Adapter> adapter = make_builtin_adapter();
  for (const Vector& vector : parse_vectors(as_text(input), "fuzz.json"))
    (void)run_vector(vector, *adapter);
} catch (const InputError&) {  // NOLINT(bugprone-empty-catch): refused cleanly.
}

}  // namespace tightwire::fuzz
