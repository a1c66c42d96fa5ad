#include "tools/inspect/field_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <utility>

#include "codec/compile/profile/input_error.hpp"
#include "codec/transcode/layout_scanner.hpp"

namespace tightwire {
namespace {

void start_item(std::string& list) {
  if (!list.empty()) list += ", ";
}

template <class T>
void add_number(std::string& text, T value) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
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

std::map<std::string, std::string> FieldValues::read(Direction direction, Bytes datagram) {
  const DirectionPlan* const model = plan_.model_of(direction);
  frame_.clear();
  if (model != nullptr &&
      scan_datagram(plan_, plan_.nodes[model->root], datagram, sheets_, frame_)) {
    add_sheet(sheets_[0]);
    for (const Exception& each : sheets_.exceptions) {
      std::string& list = values_[plan_.nodes[plan_.exception_node].name];
      start_item(list);
      list += fmt::format("{:02x}", fmt::join(frame_.text_at(each.offset, each.length), ""));
    }
  }
  return std::exchange(values_, {});
}

void FieldValues::add_column(const Sheet& sheet, const std::string& name, const Flag& gate,
                             auto add_value) {
  std::string& list = values_[name];
  for (std::size_t i = 0; i < sheet.rows; ++i) {
    const Row row{sheet.cells + i, sheet.stride};
    start_item(list);
    if (is_absent(*sheet.node, row, gate)) {
      list += '-';
    } else {
      add_value(row, list);
    }
  }
}

void FieldValues::add_sheet(const Sheet& sheet) {
  const Node& node = *sheet.node;
  std::vector<bool> is_code(node.columns);
  for (const BoundCodec& bound : node.codecs) {
    std::fill_n(is_code.begin() + bound.code_column, bound.codec.code_cells, true);
    if (!maps_a_value(bound)) continue;
    add_column(sheet, bound.name, bound.gate, [&](Row row, std::string& text) {
      add_numbers(bound.codec.type, bound.codec.value_cells, row, bound.value_column, text);
    });
  }
  for (std::size_t index = 0; index < node.lane_count; ++index) {
    const Lane& lane = node.lanes[index];
    if (lane.is_structure || is_code[index] || lane.name.find(':') != std::string::npos) continue;
    const ValueType type = type_of(node, index);
    add_column(sheet, lane.name, lane.model.gate, [&](Row row, std::string& text) {
      if (lane.text_column == none) {
        add_numbers(type, cells_of(type), row, index, text);
      } else {
        text += quote(as_text(frame_.text_at(row[lane.text_column], row[index])));
      }
    });
  }
  for (const Cell child : std::span(sheet.children, node.children.size())) {
    if (child != 0) add_sheet(sheets_[child]);
  }
}

/// One number, or several in brackets, from adjacent columns.
void FieldValues::add_numbers(ValueType type, std::size_t cells, Row row, std::size_t column,
                              std::string& text) {
  std::array<Cell, max_codec_cells> value{};
  for (std::size_t i = 0; i < cells; ++i) value[i] = row[column + i];
  read_numbers(type, {value.data(), cells}, numbers_);
  for (const Number& number : numbers_) {
    if (numbers_.size() > 1) text += &number == numbers_.data() ? '(' : ' ';
    if (type == ValueType::f32) {
      add_number(text, static_cast<float>(number.value));
    } else if (type == ValueType::f64) {
      add_number(text, static_cast<double>(number.value));
    } else if (is_signed(type)) {
      add_number(text, static_cast<std::int64_t>(number.bits));
    } else {
      add_number(text, number.bits);
    }
  }
  if (numbers_.size() > 1) text += ')';
}

}  // namespace tightwire
