// Files must load or be refused cleanly, and what loads must be safe to run.

#include <protozero/pbf_writer.hpp>
#include <utility>

#include "codec/compile/build/draft.hpp"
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

/// Changes a few bytes of a serialized message, and mostly keeps the length of each varint.
void mutate(std::string& message, Choices& choices) {
  for (std::size_t changes = 1 + choices.below(4); changes > 0; --changes) {
    char& byte = message[choices.below(message.size())];
    const std::size_t kept = choices.one_in(8) ? 0 : byte & 0x80;
    byte = static_cast<char>(kept | choices.below(choices.among<std::size_t>({12, 12, 128, 256})));
  }
}

/// Gives one number of a plan's node an extreme value, which no change of a byte would.
void push_to_an_edge(std::string& body, Choices& choices) {
  pb::Plan plan;
  promise(plan.ParseFromString(body), "libprotobuf cannot read a plan");
  const auto any_of = [&](auto* list) {
    return list->empty() ? list->Add()
                         : list->Mutable(static_cast<int>(choices.below(list->size())));
  };
  pb::Node& node = *any_of(plan.mutable_nodes());
  google::protobuf::MessageLite* place = &node;
  switch (choices.below(6)) {
    case 0: place = any_of(node.mutable_lanes()); break;
    case 1: place = any_of(node.mutable_codecs()); break;
    case 2: place = any_of(node.mutable_fields()); break;
    case 3: place = any_of(node.mutable_parts()); break;
    case 4: place = any_of(node.mutable_children()); break;
    default: break;
  }
  std::string field;
  protozero::pbf_writer writer(field);
  const auto number = static_cast<protozero::pbf_tag_type>(1 + choices.below(28));
  if (choices.one_in(3)) {
    writer.add_double(number, awkward_real(choices));
  } else {
    writer.add_uint64(number, (std::uint64_t{1} << choices.below(64)) - choices.below(3));
  }
  (void)place->MergeFromString(field);
  body = plan.SerializeAsString();
}

}  // namespace

void plan(Bytes input) {
  Choices choices(0, input);
  const std::size_t index = choices.below(game_count);
  pb::PlanFile file;
  const ByteBuffer& original = game_at(index, true).plan->file;
  promise(file.ParseFromArray(original.data(), static_cast<int>(original.size())),
          "libprotobuf cannot read a plan");
  (choices.one_in(2) ? push_to_an_edge : mutate)(*file.mutable_body(), choices);
  file.set_id(Plan::id_of(as_bytes(file.body())));
  std::shared_ptr<const Plan> loaded;
  try {
    const std::string mutated = file.SerializeAsString();
    loaded = Plan::load(index == 0 ? choices.rest() : as_bytes(mutated));
  } catch (const PlanError&) {
    return;
  }
  (void)format_field_table(*loaded);
  // Such a plan may restore nonsense, so this is no comparison for another implementation.
  Simulation::Recorder* const recorder = std::exchange(Simulation::recorder, nullptr);
  const Direction direction = both_directions[choices.below(2)];
  check_hostile_peer(loaded, direction, traffic_for(index, true, choices, 16), choices,
                     workspace());
  Simulation::recorder = recorder;
}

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
