#include <fmt/format.h>

#include "codec/compile/compile.hpp"
#include "codec/compile/profile/files.hpp"
#include "tools/analyze/content_survey.hpp"
#include "tools/capture/capture.hpp"
#include "tools/cli/commands.hpp"
#include "tools/report/field_table.hpp"

namespace tightwire {
namespace {

void warn_of_misfits(const Plan& plan, const TrainingSet& traffic) {
  for (const Direction direction : both_directions) {
    ContentSurvey survey(plan);
    double bytes = 0;
    for (const auto& [serial, run] : traffic.runs()) {
      if (run.direction != direction) continue;
      for (const ByteBuffer& datagram : run.datagrams) {
        survey.add(direction, datagram);
        bytes += static_cast<double>(datagram.size());
      }
    }
    if (survey.opaque_bytes <= bytes / 2) continue;
    fmt::print(stderr,
               "warning: {:.0f}% of the bytes that go {} do not fit the profile; check its "
               "directions, framing and schema\n",
               100 * survey.opaque_bytes / bytes, name_of(direction));
  }
}

}  // namespace

int CompileCommand::run() const {
  const Profile loaded = Profile::load(profile);
  for (const std::vector<std::string>& inputs : {{profile}, captures, loaded.schema.files()})
    refuse_overwrite(output, "-o", inputs);

  TrainingSet traffic;
  std::size_t count = 0;
  for (const std::string& capture : captures) {
    (void)loaded.top.need("server_port", "training needs it, to tell the directions apart");
    const std::uint64_t first_flow = std::uint64_t{traffic.fingerprints.size()} << 32;
    const std::size_t before = count;
    traffic.fingerprints.push_back(
        read_game_traffic(capture, loaded.server_port, [&](const GameDatagram& datagram) {
          if (!loaded.top.has(name_of(datagram.direction))) return;
          traffic.add(first_flow + datagram.flow, datagram.direction, datagram.time,
                      datagram.payload);
          ++count;
        }));
    if (count == before)
      Location{capture}.fail(
          "all of its datagrams go the way that the profile leaves out; swap [to_client] and "
          "[to_server]?");
  }

  const ByteBuffer file = compile_plan(loaded, traffic);
  const std::shared_ptr<const Plan> plan = Plan::load(file);
  warn_of_misfits(*plan, traffic);
  write_file(output, as_text(file));
  fmt::print("{}\nplan {:016x}, {} bytes, {}\n", format_field_table(*plan), plan->id, file.size(),
             count == 0 ? "untrained" : fmt::format("trained on {} datagrams", count));
  return 0;
}

}  // namespace tightwire
