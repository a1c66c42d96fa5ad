#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/analyze/report.hpp"

namespace tightwire {
namespace {

using Json = nlohmann::ordered_json;

Json means_of(const Analysis& analysis, const Traffic& traffic) {
  Json means;
  means["datagrams"] = static_cast<std::uint64_t>(traffic.raw.packets);
  const auto add = [&](const std::string& name, const Volume& volume) {
    means[name + "_bytes"] = ratio(volume.bytes, traffic.raw.packets);
    means[name + "_bytes_with_headers"] = ratio(volume.with_headers(), traffic.raw.packets);
    means[name + "_kbit_per_second"] = analysis.kbit_per_second(volume);
  };
  add("raw", traffic.raw);
  add("wire", traffic.wire);
  add("zstd", traffic.zstd);
  return means;
}

}  // namespace

std::string json_report(const Analysis& analysis, const Advice& advice) {
  const Traffic total = analysis.total();
  Json report = means_of(analysis, total);
  report["capture"] = analysis.capture;
  report["plan"] = fmt::format("{:016x}", analysis.plan_id);
  report["players"] = analysis.players;
  report["round_trip_seconds"] =
      std::chrono::duration<double>(analysis.conditions.round_trip).count();
  report["loss"] = analysis.conditions.loss;
  report["trained_on_this_capture"] = analysis.is_trained_on_capture;
  report["opaque_share"] = ratio(analysis.opaque_bytes, total.raw.bytes);
  report["encrypted_share"] = ratio(analysis.random_bytes, total.raw.bytes);
  for (const Direction direction : both_directions)
    report[std::string(name_of(direction))] = means_of(analysis, analysis.going(direction));
  for (const FieldCost& field : analysis.fields) {
    Json& entry = report["fields"].emplace_back();
    entry["name"] = field.name;
    entry["bits"] = ratio(field.bits, total.raw.packets);
    entry["share"] = ratio(field.bits, 8 * total.wire.bytes);
    entry["escapes"] = field.escapes;
    if (!field.error) continue;
    entry["worst_error"] = field.error->worst;
    entry["bound"] = field.error->bound;
  }
  report["suggestions"] = Json::array();
  for (const Suggestion& each : advice.suggestions)
    report["suggestions"].push_back({{"bytes_at_stake", each.bytes}, {"text", each.text}});
  report["warnings"] = advice.warnings;
  return report.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace tightwire
