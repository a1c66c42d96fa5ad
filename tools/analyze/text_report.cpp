#include <fmt/format.h>

#include "codec/compile/profile/input_error.hpp"
#include "tools/analyze/report.hpp"
#include "tools/report/text_table.hpp"

namespace tightwire {
namespace {

std::string percent(double part, double whole) {
  return fmt::format("{:.1f}%", 100 * ratio(part, whole));
}

}  // namespace

std::string conditions_line(const Analysis& analysis) {
  return fmt::format(
      "{}: {:.0f} datagrams, {} player{}, plan {:016x}, {:g} ms round trip, {:g}% loss",
      quote(analysis.capture), analysis.total().raw.packets, analysis.players,
      analysis.players == 1 ? "" : "s", analysis.plan_id,
      std::chrono::duration<double, std::milli>(analysis.conditions.round_trip).count(),
      100 * analysis.conditions.loss);
}

std::string saving_line(const Analysis& analysis) {
  const auto [raw, wire, zstd] = analysis.total();
  return fmt::format("A mean datagram goes from {:.1f} to {:.1f} bytes: {} of its size.",
                     ratio(raw.bytes, raw.packets), ratio(wire.bytes, raw.packets),
                     percent(wire.bytes, raw.bytes));
}

std::string opacity_line(const Analysis& analysis) {
  const double bytes = analysis.total().raw.bytes;
  return fmt::format("Of the game's bytes, {} are opaque to the plan, and {} look encrypted.",
                     percent(analysis.opaque_bytes, bytes), percent(analysis.random_bytes, bytes));
}

TextTable traffic_table(const Analysis& analysis) {
  TextTable rows{
      {"direction", "method", "bytes", "share", "with IP and UDP", "share", "kbit/s a player"}};
  for (const Direction direction : {Direction::to_client, Direction::to_server}) {
    const Traffic& traffic = analysis.going(direction);
    const bool is_silent = traffic.raw.packets == 0;
    const Volume whole = is_silent ? analysis.total().raw : traffic.raw;
    const auto add = [&](const char* method, const Volume& volume) {
      rows.push_back({std::string(name_of(direction)), method,
                      fmt::format("{:.1f}", ratio(volume.bytes, whole.packets)),
                      percent(volume.bytes, whole.bytes),
                      fmt::format("{:.1f}", ratio(volume.with_headers(), whole.packets)),
                      percent(volume.with_headers(), whole.with_headers()),
                      fmt::format("{:.1f}", analysis.kbit_per_second(volume))});
    };
    if (is_silent) {
      add("Tightwire's acknowledgements", traffic.wire);
      continue;
    }
    add("as the game sends it", traffic.raw);
    add("zstd with a dictionary", traffic.zstd);
    add("Tightwire", traffic.wire);
  }
  return rows;
}

TextTable cost_table(const Analysis& analysis) {
  const Traffic total = analysis.total();
  TextTable rows{{"field", "bits", "share", "worst error", "bound", "escapes"}};
  for (const FieldCost& field : analysis.fields) {
    rows.push_back({field.name, fmt::format("{:.2f}", ratio(field.bits, total.raw.packets)),
                    percent(field.bits, 8 * total.wire.bytes),
                    field.error ? fmt::format("{:.4g}", field.error->worst) : "-",
                    field.error ? fmt::format("{:.4g}", field.error->bound) : "-",
                    std::to_string(field.escapes)});
  }
  return rows;
}

TextTable suggestion_table(const Advice& advice) {
  TextTable rows{{"bytes at stake", "what to change next"}};
  for (const Suggestion& each : advice.suggestions)
    rows.push_back({fmt::format("{:.1f}", each.bytes), each.text});
  return rows;
}

std::string text_report(const Analysis& analysis, const Advice& advice) {
  std::string text = conditions_line(analysis) + "\n\n" + format_table(cost_table(analysis)) +
                     "\n" + format_table(traffic_table(analysis)) + "\n";
  if (!advice.suggestions.empty()) text += format_table(suggestion_table(advice)) + "\n";
  text += opacity_line(analysis) + "\n" + saving_line(analysis) + "\n";
  for (const std::string& warning : advice.warnings) text += "Warning: " + warning + "\n";
  return text;
}

}  // namespace tightwire
