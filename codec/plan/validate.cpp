#include "codec/plan/validate.hpp"

#include <algorithm>
#include <cmath>

#include "codec/plan/contexts.hpp"

namespace tightwire {
namespace {

bool within(double value, double low, double high) noexcept {
  return value >= low && value <= high;
}

/// Whether every value in range is a number of steps that fits its code.
bool has_sound_steps(const FieldCodec& codec, double most_steps) noexcept {
  return within(codec.step, 1e-300, 1e280) && within(codec.step * codec.inverse_step, 0.99, 1.01) &&
         codec.low <= codec.high &&
         within(codec.low * codec.inverse_step, -most_steps, most_steps) &&
         within(codec.high * codec.inverse_step, -most_steps, most_steps);
}

bool is_sound(const MinifloatFormat& format) noexcept {
  return format.exponent_bits >= 1 && format.exponent_bits <= 8 && format.mantissa_bits <= 23 &&
         (format.exponent_bits > 1 || !format.has_infinity) && format.bias >= -256 &&
         format.bias <= 256;
}

bool is_sound(const FieldCodec& codec) noexcept {
  const unsigned cells = cells_of(codec.type);
  const bool real = is_real(codec.type);
  const auto shape = [&](unsigned values, unsigned codes) {
    return codec.value_cells == values && codec.code_cells == codes;
  };
  const bool limited = codec.code_limit >= 1 && codec.code_limit <= 1U << 28;
  switch (codec.kind) {
    case CodecKind::exact: return codec.value_cells == codec.code_cells;
    case CodecKind::fixed:
      return real && within(codec.turn, 0, 1e6) &&
             (shape(cells, 1) ? has_sound_steps(codec, 0x1p31 - 1)
                              : cells == 2 && shape(2, 2) && codec.code_limit == 0 &&
                                    has_sound_steps(codec, 0x1p50));
    case CodecKind::grid:
      return codec.type == ValueType::f32 && shape(1, 2) && has_sound_steps(codec, 0x1p31 - 1);
    case CodecKind::integer:
      return !real && codec.value_cells == cells && codec.code_cells <= 2 &&
             codec.integer_step != 0;
    case CodecKind::minifloat: return real && shape(cells, 1) && is_sound(codec.format);
    case CodecKind::constant:
      return codec.code_cells == 0 && codec.constants.size() == codec.value_cells;
    case CodecKind::common:
      return codec.code_cells == 1 && codec.constants.size() == codec.value_cells;
    case CodecKind::common_text: return shape(1, 1) && codec.text.size() <= max_datagram_size;
    case CodecKind::cell:
      if (codec.code_cells != 1 || codec.constants.size() != std::size_t{2} * codec.value_cells)
        return false;
      for (std::size_t i = 0; i < codec.value_cells; ++i) {
        if (codec.constants[2 * i + 1] == 0) return false;
      }
      return true;
    case CodecKind::smallest_three:
      return real && shape(4 * cells, 4) && within(codec.step, 1e-7, 0.5) &&
             has_sound_steps(codec, 0) &&
             within(codec.code_limit * codec.step, 0.7072 + codec.step, 4);
    case CodecKind::dropped_w:
      return real && shape(4 * cells, 4) && (limited || codec.code_limit == 0);
    case CodecKind::euler: return real && shape(4 * cells, 4) && limited;
    case CodecKind::one_axis: return real && shape(4 * cells, 1) && limited && codec.axis < 3;
  }
  return false;
}

void check_key(std::vector<std::uint32_t> lanes, const Node& node) {
  std::ranges::sort(lanes);
  require(lanes.empty() || lanes.back() < node.lane_count, "a key lane that is not there");
  require(std::ranges::adjacent_find(lanes) == lanes.end(), "a key lane twice");
}

class NodeValidator {
 public:
  NodeValidator(const Plan& plan, const Node& node) : plan_(plan), node_(node) {}

  void run() const {
    require(node_.columns >= 1 && node_.columns <= max_columns,
            "a node with no or too many columns");
    check_context(node_.first_context);
    check_lanes();
    for (const BoundCodec& codec : node_.codecs) check_codec(codec);
    for (const Child& child : node_.children) check_child(child);
    check_key(node_.stream_lanes, node_);
    std::size_t cases = 0;
    for (const Embedding& each : node_.embeddings) cases += each.cases.size();
    require(cases <= node_.children.size(), "more embedded types than children");
    if (node_.clock != none) check_lane(node_.clock);
    for (const Field& field : node_.fields) check_field(field);
    for (const Part& part : node_.parts) check_part(part);
    if (node_.kind == NodeKind::element) {
      require(node_.fields.size() > 1 && std::ranges::all_of(node_.fields,
                                                             [](const Field& field) {
                                                               return field.kind <=
                                                                          FieldKind::text ||
                                                                      field.kind == FieldKind::end;
                                                             }),
              "an element that is not a list of values");
    }
    if (node_.kind == NodeKind::opaque) {
      require(node_.lane_count >= 1 && node_.lanes[0].text_column != none,
              "an opaque node with no text");
    }
  }

 private:
  void check_columns(std::uint64_t first, std::uint64_t count = 1) const {
    require(first + count <= node_.columns, "a column that is not there");
  }

  void check_lane(std::uint32_t lane) const {
    require(lane < node_.lane_count, "a lane that is not there");
  }

  void check_context(Cell first) const {
    require(first + context::count <= plan_.table_of.size(), "a context map that is not there");
  }

  void check_text(std::uint32_t lane, std::uint32_t text_column) const {
    check_lane(lane);
    require(text_column != none && node_.lanes[lane].text_column == text_column,
            "a text in the wrong lane");
  }

  void check_lanes() const {
    require(node_.order.size() == node_.lane_count, "an order that does not list each lane once");
    std::vector<bool> coded(node_.lane_count);
    const auto check_earlier = [&](std::uint32_t lane) {
      require(lane < node_.lane_count && coded[lane], "a lane that depends on a later one");
    };
    for (const std::uint32_t index : node_.order) {
      require(index < node_.lane_count && !coded[index],
              "an order that does not list each lane once");
      const Lane& lane = node_.lanes[index];
      const LaneModel& model = lane.model;
      check_context(model.first_context);
      require(model.width <= 32 || model.width == none, "a lane wider than 32 bits");
      require(lane.period < 1U << 30, "too long a period");
      if (model.gate.mask != 0) check_earlier(model.gate.column);
      for (const std::uint32_t other : {model.sibling, model.near, model.far}) {
        if (other != none) check_earlier(other);
      }
      for (const double weight : {model.trend[0], model.trend[1], model.trend[2],
                                  model.sibling_change, model.sibling_trend, model.sibling_rate}) {
        require(within(weight, -0x1p64, 0x1p64), "a weight that is out of range");
      }
      require(lane.dictionary.size() <= max_dictionary_size, "too large a dictionary");
      coded[index] = true;
    }
    std::uint32_t next_text = node_.lane_count;
    for (const Lane& lane : node_.lanes) {
      require(lane.text_column == none || lane.text_column == next_text++,
              "text columns out of order");
    }
    require(next_text == node_.kept_columns, "text columns out of order");
  }

  void check_codec(const BoundCodec& bound) const {
    const FieldCodec& codec = bound.codec;
    require(codec.value_cells >= 1 && codec.value_cells <= max_codec_cells && is_sound(codec),
            "a codec whose parameters do not fit its kind");
    check_columns(bound.value_column, codec.value_cells);
    check_columns(bound.code_column, codec.code_cells);
    check_columns(bound.gate.column);
    if (codec.kind == CodecKind::common_text) check_text(bound.value_column, bound.text_column);
    for (const OptionalPart& part : bound.optional_parts) {
      require(is_rotation(codec.kind) && part.part < 4, "an optional part of no quaternion");
      check_columns(part.present.column);
    }
  }

  void check_child(const Child& child) const {
    require(child.node < plan_.nodes.size(), "a node that is not there");
    check_lane(child.rows.column);
    check_key(child.key_lanes, plan_.nodes[child.node]);
  }

  void check_use(std::uint32_t child, std::initializer_list<NodeKind> kinds) const {
    require(child < node_.children.size(), "a child that is not there");
    require(std::ranges::count(kinds, plan_.nodes[node_.children[child].node].kind) != 0,
            "a child of the wrong kind");
  }

  void check_field(const Field& field) const {
    if (field.kind == FieldKind::end) return;
    require(node_.kind == NodeKind::element || (field.tag >= 8 && field.tag < (&field)[1].tag),
            "fields out of order");
    check_columns(field.column, is_wide(field.kind) ? 2 : 1);
    check_columns(field.present.column);
    switch (field.kind) {
      case FieldKind::text: check_text(field.column, field.text_column); break;
      case FieldKind::message: check_use(field.child, {NodeKind::message}); break;
      case FieldKind::repeated:
        check_use(field.child, {NodeKind::message, NodeKind::element});
        break;
      case FieldKind::packed: check_use(field.child, {NodeKind::element}); break;
      case FieldKind::embedded:
        check_use(field.child, {NodeKind::opaque});
        for (const Case& each : node_.embeddings[field.nested].cases) {
          check_use(each.child, {NodeKind::message});
        }
        break;
      default: break;
    }
  }

  void check_part(const Part& part) const {
    const auto check_body = [&](std::uint32_t child) {
      check_use(child, {NodeKind::message, NodeKind::opaque, NodeKind::layout});
    };
    check_columns(part.column);
    for (const Part::Bits& bits : part.bits) {
      require(bits.mask != 0, "a bit field with no bits");
      check_columns(bits.column);
    }
    if (part.length_part != none) {
      require(part.length_part < static_cast<std::size_t>(&part - node_.parts.data()) &&
                  node_.parts[part.length_part].kind == PartKind::number &&
                  part.length_bits < node_.parts[part.length_part].bits.size(),
              "a length that is not there");
    }
    switch (part.kind) {
      case PartKind::number:
        require(part.size <= 8 && part.column >= node_.kept_columns,
                "a number that is too long or has no slot");
        break;
      case PartKind::bytes: check_text(part.column, part.text_column); break;
      case PartKind::pad:
      case PartKind::align:
        require(part.size >= 1 && part.size <= max_datagram_size, "bad padding");
        break;
      default:
        check_body(part.child);
        for (const Case& each : part.cases) check_body(each.child);
    }
  }

  const Plan& plan_;
  const Node& node_;
};

}  // namespace

void require(bool holds, const char* fault) {
  if (!holds) throw PlanError(std::string("it is not valid: it has ") + fault);
}

void validate(const Plan& plan) {
  require(!plan.tables.empty() && plan.tables[0].frequencies[0] == state_count, "no plain table");
  require(std::ranges::max(plan.table_of) < plan.tables.size(),
          "an entropy table that is not there");
  for (const Node& node : plan.nodes) NodeValidator(plan, node).run();

  require(plan.exception_node < plan.nodes.size(), "no exception node");
  const Node& exceptions = plan.nodes[plan.exception_node];
  require(exceptions.lane_count == 3 && exceptions.kept_columns == 4 &&
              exceptions.lanes[2].text_column == 3 && exceptions.children.empty(),
          "an exception node of the wrong shape");
  for (const auto& direction : plan.directions) {
    if (!direction) continue;
    require(direction->root < plan.nodes.size() &&
                plan.nodes[direction->root].kind != NodeKind::element,
            "no root node");
    require(direction->baseline_bytes <= max_baseline_bytes, "too much baseline memory");
  }
}

}  // namespace tightwire
