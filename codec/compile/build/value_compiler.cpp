#include "codec/compile/build/value_compiler.hpp"

#include <algorithm>

namespace tightwire {
namespace {

using Content = LaneFacts::Content;
using Range = NodeBuilder::Range;

ValueType value_type_of(const FieldType& type) {
  switch (type.cpp_type()) {
    case FieldType::CPPTYPE_FLOAT: return ValueType::f32;
    case FieldType::CPPTYPE_DOUBLE: return ValueType::f64;
    case FieldType::CPPTYPE_INT64: return ValueType::i64;
    case FieldType::CPPTYPE_UINT64: return ValueType::u64;
    case FieldType::CPPTYPE_INT32:
    case FieldType::CPPTYPE_ENUM: return ValueType::i32;
    default: return ValueType::u32;
  }
}

/// Sets how the field is written, and lets it hold any value.
void set_wire_format(const FieldType& type, pb::Field& field) {
  const bool is_wide = cells_of(value_type_of(type)) == 2;
  switch (type.type()) {
    case FieldType::TYPE_SINT32:
    case FieldType::TYPE_SINT64:
      field.set_kind(is_wide ? pb::Field::SINT64 : pb::Field::SINT32);
      break;
    case FieldType::TYPE_INT32:
    case FieldType::TYPE_ENUM: field.set_kind(pb::Field::INT32); break;
    case FieldType::TYPE_BOOL:
    case FieldType::TYPE_UINT32:
    case FieldType::TYPE_INT64:
    case FieldType::TYPE_UINT64:
      field.set_kind(is_wide ? pb::Field::UINT64 : pb::Field::UINT32);
      break;
    default: field.set_kind(is_wide ? pb::Field::FIXED64 : pb::Field::FIXED32); return;
  }
  if (!is_wide) field.set_span(none);
}

/// The least and greatest values that a bool or an enum declares, and zero.
std::optional<std::pair<int, int>> declared_range(const FieldType& type) {
  if (type.type() == FieldType::TYPE_BOOL) return std::pair(0, 1);
  if (type.type() != FieldType::TYPE_ENUM) return std::nullopt;
  std::pair range(0, 0);
  for (int i = 0; i < type.enum_type()->value_count(); ++i) {
    const int value = type.enum_type()->value(i)->number();
    range = {std::min(range.first, value), std::max(range.second, value)};
  }
  return range;
}

std::uint64_t default_bits(const FieldType& type) {
  return type.type() == FieldType::TYPE_FLOAT
             ? std::bit_cast<Cell>(type.default_value_float())
             : std::bit_cast<std::uint64_t>(type.default_value_double());
}

/// Whether the codec could turn the zero of an absent field into a value that is written.
bool can_appear(const CodecDesign& design, const pb::Field& field) {
  return !field.has_present() && (design.codec.clamp() || design.codec.turn() != 0);
}

bool has_coding(const Rule* rule) { return rule != nullptr && rule->coding > Coding::exact; }

std::optional<Setting> common_of(const Rule* rule) {
  return rule != nullptr ? rule->setting.find("common") : std::nullopt;
}

}  // namespace

std::optional<Cell> max_length_of(const Ruling& rules) {
  const std::optional<Setting> given = rules.find("max_length");
  if (!given) return std::nullopt;
  return static_cast<Cell>(given->integer(1, max_datagram_size));
}

void ValueCompiler::compile(const FieldType& type, const std::string& name, const Ruling& rules,
                            Flag gate, pb::Field& field) {
  const std::uint32_t first_lane = builder_.lane_count();
  const ValueType value_type = value_type_of(type);
  const std::optional<Setting> common = common_of(rules.common);
  const bool is_pinned = rules.coding != nullptr && rules.coding->coding == Coding::exact;
  const auto grid = grids_.find(name);
  if (is_text(type)) {
    const bool is_element = type.is_repeated() || type.containing_type()->map_value() == &type;
    compile_text(name, rules, is_element, gate, field);
  } else if (common || has_coding(rules.coding) ||
             (grid != grids_.end() && value_type == ValueType::f32 && !is_pinned)) {
    set_wire_format(type, field);
    field.set_column(builder_.add_slots(cells_of(value_type)));
    if (common) {
      pb::Codec codec = blank_design(pb::Codec::COMMON, value_type).codec;
      add_constant(codec, value_type, read_value(*common, value_type));
      gate = add_common(std::move(codec), name, field.column(), gate);
    }
    if (!common && !has_coding(rules.coding)) {
      add_codec(design_grid(grid->second), nullptr, name, field.column(), gate);
    } else {
      code_number(type, name, rules.coding, field.column(), gate, field);
    }
  } else {
    set_wire_format(type, field);
    field.set_column(add_plain_lanes(type, name, gate, field));
  }

  const std::optional<Setting> dictionary = rules.find("dictionary");
  for (std::uint32_t lane = first_lane; lane < builder_.lane_count(); ++lane) {
    builder_.facts(lane).is_pinned = is_pinned || common;
    builder_.facts(lane).allows_dictionary =
        dictionary && dictionary->is_boolean() && dictionary->boolean();
  }
  if (dictionary && !is_text(type)) (void)dictionary->boolean();
}

void ValueCompiler::compile_text(const std::string& name, const Ruling& rules, bool is_element,
                                 Flag gate, pb::Field& field) {
  const std::optional<Cell> longest = is_element ? std::nullopt : max_length_of(rules);
  const std::optional<Setting> common = common_of(rules.common);
  if (common) {
    pb::Codec codec = blank_design(pb::Codec::COMMON_TEXT, ValueType::u32).codec;
    codec.set_text(common->text());
    if (codec.text().size() > max_datagram_size)
      common->fail("the common value is longer than a datagram");
    gate = add_common(std::move(codec), name, builder_.lane_count() + 1, gate);
  }
  const NodeBuilder::Text text = builder_.add_text(
      name, gate, longest ? std::optional(Range{0, width_for_codes(*longest)}) : std::nullopt);
  if (common) builder_.node().mutable_codecs()->rbegin()->set_text_column(text.column);
  field.set_kind(pb::Field::TEXT);
  field.set_column(text.lane);
  field.set_text_column(text.column);
  field.set_span(longest.value_or(none));

  const std::optional<Setting> dictionary = rules.find("dictionary");
  if (!dictionary || dictionary->is_boolean()) return;
  if (dictionary->items().size() > max_dictionary_size)
    dictionary->fail("a dictionary has 256 entries at most");
  for (const Setting& entry : dictionary->items())
    builder_.lane(text.lane).add_dictionary(entry.text());
}

std::uint32_t ValueCompiler::add_plain_lanes(const FieldType& type, const std::string& name,
                                             const Flag& gate, pb::Field& field) {
  const ValueType value_type = value_type_of(type);
  if (const auto declared = declared_range(type)) {
    field.set_low(static_cast<Cell>(declared->first));
    field.set_span(static_cast<Cell>(declared->second) - field.low());
    return builder_.add_lane(name, Content::integer, gate,
                             Range{field.low(), width_for_codes(field.span())});
  }
  const bool is_fixed = field.kind() == pb::Field::FIXED32 || field.kind() == pb::Field::FIXED64;
  const std::optional<Range> range = is_fixed ? std::optional(Range{0, 32}) : std::nullopt;
  if (cells_of(value_type) == 1) {
    const std::uint32_t lane = builder_.add_lane(
        name, is_real(value_type) ? Content::float_bits : Content::integer, gate, range);
    builder_.lane(lane).set_recall(is_fixed && !is_real(value_type));
    builder_.lane(lane).set_is_real(is_real(value_type));
    return lane;
  }
  const std::uint32_t first = builder_.lane_count();
  for (const char* suffix : {"", ":high"}) {
    const std::uint32_t lane = builder_.add_lane(
        name + suffix, is_real(value_type) ? Content::real : Content::secret, gate, range);
    builder_.lane(lane).set_recall(!is_real(value_type));
    builder_.lane(lane).set_is_real(is_real(value_type));
  }
  return first;
}

void ValueCompiler::code_number(const FieldType& type, const std::string& name, const Rule* rule,
                                std::uint32_t slot, const Flag& gate, pb::Field& field) {
  const ValueType value_type = value_type_of(type);
  if (has_coding(rule)) {
    CodecDesign design = design_number(*rule, value_type);
    field.set_is_joint(can_appear(design, field));
    add_codec(std::move(design), rule, name, slot, gate);
    return;
  }
  CodecDesign design = blank_design(pb::Codec::EXACT, value_type);
  design.codes.resize(cells_of(value_type));
  add_codec(std::move(design), nullptr, name, slot, gate, add_plain_lanes(type, name, gate, field));
}

Flag ValueCompiler::add_common(pb::Codec codec, const std::string& name, std::uint32_t column,
                               const Flag& gate) {
  const std::uint32_t lane =
      builder_.add_lane(name + ":differs", Content::secret, gate, Range{0, 1});
  add_codec({std::move(codec), {{}}}, nullptr, name, column, gate, lane);
  return {lane, 1, 1};
}

void ValueCompiler::compile_joint(const Rule& rule, const std::string& name,
                                  std::span<const Part> parts, Flag gate) {
  const std::uint32_t slot = builder_.add_slots(0);
  const std::optional<Setting> common = common_of(&rule);
  pb::Codec common_codec = blank_design(pb::Codec::COMMON, ValueType::u32, 0).codec;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const ValueType type = value_type_of(*parts[i].type);
    set_wire_format(*parts[i].type, *parts[i].field);
    parts[i].field->set_column(builder_.add_slots(cells_of(type)));
    if (!common) continue;
    if (common->items().size() != parts.size())
      common->fail("give a common value for each part, as in [0, 0, 0]");
    add_constant(common_codec, type, read_value(common->items()[i], type));
    common_codec.set_value_cells(common_codec.value_cells() + cells_of(type));
  }
  if (common) gate = add_common(std::move(common_codec), name, slot, gate);

  if (is_quaternion(rule.coding)) {
    add_quaternion(rule, name, parts, slot, gate);
  } else if (rule.coding == Coding::cell) {
    add_cell(rule, name, parts, gate);
  } else {
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const std::uint32_t first_lane = builder_.lane_count();
      code_number(*parts[i].type, name + "." + rule.parts[i], &rule, parts[i].field->column(), gate,
                  *parts[i].field);
      for (std::uint32_t lane = first_lane; lane < builder_.lane_count(); ++lane)
        builder_.facts(lane).is_pinned = true;
    }
  }
}

void ValueCompiler::add_quaternion(const Rule& rule, const std::string& name,
                                   std::span<const Part> parts, std::uint32_t slot,
                                   const Flag& gate) {
  CodecDesign design = design_quaternion(rule, value_type_of(*parts[0].type));
  // Smallest three restores zero as zero, so nothing that proto3 left out comes back.
  design.may_grow = design.codec.kind() != pb::Codec::SMALLEST_THREE;
  for (std::uint32_t i = 0; i < parts.size(); ++i) {
    if (parts[i].type->type() != parts[0].type->type())
      rule.setting.fail("a quaternion's parts must all be float or all be double");
    parts[i].field->set_is_joint(true);
    if (!parts[i].field->has_present()) continue;
    pb::Codec::OptionalPart& optional = *design.codec.add_optional_parts();
    *optional.mutable_present() = parts[i].field->present();
    optional.set_part(i);
    optional.set_default_bits(default_bits(*parts[i].type));
  }
  const std::uint32_t first = builder_.lane_count();
  const bool is_smallest_three = design.codec.kind() == pb::Codec::SMALLEST_THREE;
  add_codec(std::move(design), &rule, name, slot, gate);
  // When another part becomes the largest, the three mean something else and start afresh.
  for (std::uint32_t i = 1; is_smallest_three && i < 4; ++i)
    set_flag(*builder_.lane(first + i).mutable_gate(), {first, 15, 0});
}

void ValueCompiler::add_cell(const Rule& rule, const std::string& name, std::span<const Part> parts,
                             const Flag& gate) {
  const auto count = static_cast<unsigned>(parts.size());
  const std::uint32_t digits = builder_.add_slots(count);
  const std::vector<Setting> sizes = rule.setting.need("sizes", "").items();
  CodecDesign index = blank_design(pb::Codec::CELL, ValueType::u32, count);
  std::uint64_t cells = 1;
  for (unsigned i = 0; i < count; ++i) {
    const auto size = static_cast<Cell>(sizes[i].integer(1, 1 << 28));
    cells *= size;
    if (cells > std::uint64_t{1} << 32) sizes[i].fail("a grid may have 2^32 cells at most");
    CodecDesign axis = design_cell_axis(rule, value_type_of(*parts[i].type), i, size);
    parts[i].field->set_is_joint(can_appear(axis, *parts[i].field));
    index.codec.add_constants(axis.codes[0].range.value_or(Range{}).low);
    index.codec.add_constants(size);
    add_codec(std::move(axis), &rule, name + "." + rule.parts[i], parts[i].field->column(), gate,
              digits + i);
  }
  index.codes = {{"", Range{0, width_for_codes(cells - 1)}}};
  add_codec(std::move(index), nullptr, name, digits, gate);
}

void ValueCompiler::add_codec(CodecDesign design, const Rule* rule, const std::string& name,
                              std::uint32_t slot, const Flag& gate, std::uint32_t code_slot) {
  pb::Codec& codec = *builder_.node().add_codecs() = std::move(design.codec);
  codec.set_name(name);
  codec.set_value_column(slot);
  codec.set_code_cells(static_cast<std::uint32_t>(design.codes.size()));
  if (gate.mask != 0) set_flag(*codec.mutable_gate(), gate);
  if (design.is_lossy) effects_.lossy_rule = rule;
  effects_.may_grow |= design.may_grow;
  if (!design.codes.empty())
    codec.set_code_column(code_slot != none ? code_slot : builder_.lane_count());
  if (code_slot != none) return;
  const Content content =
      is_real(static_cast<ValueType>(codec.type())) ? Content::real : Content::secret;
  for (const CodecDesign::Code& code : design.codes) {
    builder_.lane(builder_.add_lane(name + code.suffix, content, gate, code.range))
        .set_period(code.period);
  }
}

}  // namespace tightwire
