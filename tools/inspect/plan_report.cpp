#include "tools/inspect/plan_report.hpp"

#include <fmt/format.h>

#include <map>
#include <set>

#include "codec/compile/profile/input_error.hpp"
#include "tools/report/field_table.hpp"
#include "tools/report/text_table.hpp"

namespace tightwire {
namespace {

using Rows = std::vector<std::vector<std::string>>;

/// Statements about a plan, by their subject.
using Facts = std::map<std::string, std::string>;

void append(std::string& list, const std::string& item, const char* separator = ", ") {
  list += (list.empty() ? "" : separator) + item;
}

Facts settings_of(const Plan& plan) {
  Facts facts{{"id", fmt::format("{:016x}", plan.id)},
              {"size", fmt::format("{} bytes", plan.file.size())},
              {"server_port", plan.server_port != 0 ? std::to_string(plan.server_port) : "none"},
              {"entropy tables", std::to_string(plan.tables.size())},
              {"trained on", plan.trained_on.empty() ? "nothing" : ""}};
  for (const std::uint64_t capture : plan.trained_on)
    append(facts["trained on"], fmt::format("capture {:016x}", capture));
  for (const Direction direction : both_directions) {
    const DirectionPlan* const model = plan.model_of(direction);
    facts[std::string(name_of(direction))] =
        model == nullptr ? "opaque bytes"
                         : fmt::format("{}, {} KiB of baselines", plan.nodes[model->root].name,
                                       model->baseline_bytes >> 10);
  }
  return facts;
}

Facts codecs_of(const Plan& plan) {
  Facts facts;
  for (const FieldDescription& field : describe_fields(plan)) {
    append(facts[field.name],
           fmt::format("{}, {}, error {}", field.codec, field.range, field.worst_error), "; ");
  }
  return facts;
}

/// Dictionaries, usual values and frequent codes. A plan does not say which of them came from a
/// capture and which from the profile, so all are listed.
Facts values_of(const Plan& plan) {
  std::map<std::string, std::set<std::string>> held;
  for (const Node& node : plan.nodes) {
    for (const Lane& lane : node.lanes) {
      if (lane.is_structure) continue;
      for (const std::string& text : lane.dictionary)
        held[lane.name + " (strings)"].insert(quote(text));
      const char* const kind = lane.text_column == none ? " (codes)" : " (lengths)";
      for (const Cell code : std::span(lane.model.constants, lane.model.constant_count))
        held[lane.name + kind].insert(std::to_string(static_cast<std::int32_t>(code)));
    }
    for (const BoundCodec& bound : node.codecs) {
      const FieldCodec& codec = bound.codec;
      if (codec.kind == CodecKind::common_text)
        held[bound.name + " (usual value)"].insert(quote(codec.text));
      if (codec.kind == CodecKind::common || codec.kind == CodecKind::constant) {
        held[bound.name + " (usual bits)"].insert(
            fmt::format("{:#010x}", fmt::join(codec.constants, " ")));
      }
    }
  }
  Facts facts;
  for (const auto& [subject, values] : held) {
    for (const std::string& value : values) append(facts[subject], value);
  }
  return facts;
}

std::string listed(const Facts& facts, const char* subject_heading, const char* heading) {
  Rows rows{{subject_heading, heading}};
  for (const auto& [subject, fact] : facts) rows.push_back({subject, fact});
  return format_table(rows);
}

/// Empty if they agree. A side that lacks a subject shows a dash.
std::string differences(const char* heading, const Facts& first, const Facts& second) {
  Facts subjects = first;
  subjects.insert(second.begin(), second.end());
  Rows rows{{heading, "first plan", "second plan"}};
  for (const auto& each : subjects) {
    const auto in = [&](const Facts& facts) {
      return facts.contains(each.first) ? facts.at(each.first) : "-";
    };
    if (in(first) != in(second)) rows.push_back({each.first, in(first), in(second)});
  }
  return rows.size() == 1 ? "" : format_table(rows);
}

}  // namespace

std::string describe_plan(const Plan& plan) {
  const Facts values = values_of(plan);
  return listed(settings_of(plan), "setting", "value") + "\n" + format_field_table(plan) + "\n" +
         (values.empty() ? "The plan holds no field's values.\n"
                         : listed(values, "field", "values that anyone with the plan can read"));
}

std::string compare_plans(const Plan& first, const Plan& second) {
  if (first.id == second.id) return "The plans are the same.\n";
  const std::string codecs = differences("field", codecs_of(first), codecs_of(second));
  const std::string values = differences("held values", values_of(first), values_of(second));
  return differences("setting", settings_of(first), settings_of(second)) + "\n" +
         (codecs.empty() ? "Every field has the same codec and bound.\n" : codecs) + "\n" +
         (values.empty() ? "They hold the same values.\n" : values);
}

}  // namespace tightwire
