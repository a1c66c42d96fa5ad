#include "tools/inspect/field_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "codec/compile/profile/input_error.hpp"
#include "codec/simulate/error_log.hpp"
#include "codec/transcode/layout_scanner.hpp"

namespace tightwire {
namespace {

/// One number, or several in brackets, from adjacent columns.
std::string numbers_text(const FieldCodec& codec, Row row, std::size_t column) {
  std::vector<Cell> cells(codec.value_cells);
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = row[column + i];
  std::vector<std::string> texts;
  for (const Number& number : numbers_in(codec, cells)) {
    texts.push_back(codec.type == ValueType::f32 ? fmt::to_string(static_cast<float>(number.value))
                    : codec.type == ValueType::f64
                        ? fmt::to_string(static_cast<double>(number.value))
                        : fmt::format("{:.0f}", number.value));
  }
  return texts.size() == 1 ? texts[0] : fmt::format("({})", fmt::join(texts, " "));
}

/// A plan tells only how a plain field is written, so a 64-bit one is shown with a sign.
ValueType type_of(const Node& node, std::size_t lane) {
  const auto field = std::ranges::find_if(node.fields, [&](const Field& each) {
    return each.kind <= FieldKind::fixed64 && each.column == lane;
  });
  if (field == node.fields.end()) return ValueType::u32;
  if (is_wide(field->kind)) return node.lanes[lane].is_real ? ValueType::f64 : ValueType::i64;
  if (node.lanes[lane].is_real) return ValueType::f32;
  return field->kind == FieldKind::int32 || field->kind == FieldKind::sint32 ? ValueType::i32
                                                                             : ValueType::u32;
}

/// Behind `common` the gate is a code, which a scan does not fill in.
bool is_absent(const Node& node, Row row, const Flag& gate) {
  return !row.is_open(gate) && gate.column < node.lane_count &&
         node.lanes[gate.column].is_structure;
}

bool maps_a_value(const BoundCodec& bound) {
  const CodecKind kind = bound.codec.kind;
  return kind != CodecKind::common && kind != CodecKind::common_text && kind != CodecKind::cell;
}

}  // namespace

std::map<std::string, std::vector<std::string>> FieldValues::read(Direction direction,
                                                                  Bytes datagram) {
  const DirectionPlan* const model = plan_.model_of(direction);
  frame_.clear();
  if (model != nullptr &&
      scan_datagram(plan_, plan_.nodes[model->root], datagram, sheets_, frame_)) {
    add_sheet(sheets_[0]);
    for (const Exception& each : sheets_.exceptions) {
      values_[plan_.nodes[plan_.exception_node].name].push_back(
          fmt::format("{:02x}", fmt::join(frame_.text_at(each.offset, each.length), "")));
    }
  }
  return std::exchange(values_, {});
}

void FieldValues::add_sheet(const Sheet& sheet) {
  const Node& node = *sheet.node;
  for (std::size_t i = 0; i < sheet.rows; ++i) {
    const Row row{sheet.cells + i, sheet.stride};
    std::set<std::string> done;
    for (const BoundCodec& bound : node.codecs) {
      if (!maps_a_value(bound)) continue;
      done.insert(bound.name);
      values_[bound.name].push_back(is_absent(node, row, bound.gate)
                                        ? "-"
                                        : numbers_text(bound.codec, row, bound.value_column));
    }
    for (std::size_t index = 0; index < node.lane_count; ++index) {
      const Lane& lane = node.lanes[index];
      if (!lane.is_structure && lane.name == lane.field_name() && !done.contains(lane.name))
        values_[lane.name].push_back(lane_text(node, index, row));
    }
  }
  for (const Cell child : std::span(sheet.children, node.children.size())) {
    if (child != 0) add_sheet(sheets_[child]);
  }
}

std::string FieldValues::lane_text(const Node& node, std::size_t index, Row row) const {
  const Lane& lane = node.lanes[index];
  if (is_absent(node, row, lane.model.gate)) return "-";
  if (lane.text_column != none)
    return quote(as_text(frame_.text_at(row[lane.text_column], row[index])));
  const ValueType type = type_of(node, index);
  return numbers_text({.type = type, .value_cells = cells_of(type)}, row, index);
}

}  // namespace tightwire
