#include "conformance/runner/script.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codec/bits/hex.hpp"

namespace tightwire {
namespace {

const char* end_name(Direction sends) {
  return sends == Direction::to_server ? "client" : "server";
}

}  // namespace

void ScriptRecorder::start_with_plan(Bytes file) {
  scripts.push_back({"reset", "plan " + to_hex(file)});
}

void ScriptRecorder::on_start() {
  scripts.push_back({"reset"});
  plans_.clear();
}

void ScriptRecorder::on_new_end(Direction end, Bytes random, PacketSizes sizes,
                                const PlanList& plans) {
  std::string request =
      fmt::format("{} {} {} {}", end_name(end), to_hex(random), sizes.shared, sizes.whole);
  for (const auto& plan : plans) {
    const auto index = static_cast<std::size_t>(std::ranges::find(plans_, plan) - plans_.begin());
    if (index == plans_.size())
      scripts.back().push_back("plan " + to_hex(plans_.emplace_back(plan)->file));
    request += fmt::format(" {}", index);
  }
  scripts.back().push_back(request);
}

void ScriptRecorder::on_call(std::string_view verb, Direction end, Time now,
                             std::span<const Bytes> arguments) {
  std::string& request =
      scripts.back().emplace_back(fmt::format("{} {} {}", verb, end_name(end), now.count()));
  for (const Bytes argument : arguments) (request += ' ') += to_hex(argument);
}

}  // namespace tightwire
