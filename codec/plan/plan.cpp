#include "codec/plan/plan.hpp"

#include <algorithm>
#include <numeric>

#include "codec/bits/siphash.hpp"
#include "codec/bits/varint.hpp"
#include "codec/plan/contexts.hpp"
#include "codec/plan/message_view.hpp"
#include "codec/plan/validate.hpp"

namespace tightwire {
namespace {

// The numbers below are the field numbers of plan.proto.

template <class Enum>
Enum read_enum(const MessageView& view, std::uint32_t number, Enum last) {
  require(view.u32(number) <= static_cast<std::uint32_t>(last), "an unknown kind");
  return static_cast<Enum>(view.u32(number));
}

template <class Read>
auto read_all(const MessageView& view, std::uint32_t number, std::size_t most, Read read) {
  const std::vector<Bytes> all = view.all_bytes(number);
  require(all.size() <= most, "a list past its limit");
  std::vector<decltype(read(view))> items;
  items.reserve(all.size());
  for (const Bytes item : all) items.push_back(read(view.inner(item)));
  return items;
}

std::string read_text(const MessageView& view, std::uint32_t number) {
  return std::string(as_text(view.bytes(number)));
}

Flag read_flag(const MessageView& view) { return {view.u32(1), view.u32(2), view.u32(3)}; }

Case read_case(const MessageView& view) { return {view.u64(1), read_text(view, 2), view.u32(3)}; }

Cell read_first_context(const MessageView& view, std::uint32_t number) {
  require(view.u32(number) < max_context_maps, "a context map that is not there");
  return context::first_of_map(view.u32(number));
}

void read_predictor(const MessageView& view, LaneModel& model) {
  model.from_zero = view.flag(1);
  const std::vector<std::uint64_t> trend = view.packed_fixed64(2);
  require(trend.empty() || trend.size() == 3, "a predictor without three trend weights");
  std::ranges::transform(trend, model.trend, [](auto bits) { return std::bit_cast<double>(bits); });
  model.sibling = view.u32(3, none);
  model.sibling_change = view.real(4);
  model.sibling_trend = view.real(5);
  model.sibling_rate = view.real(6);
}

void read_context_mix(const MessageView& view, LaneModel& model) {
  model.near = view.u32(1, none);
  model.far = view.u32(2, none);
  model.own_weight = static_cast<Cell>(view.s32(3));
  model.near_weight = static_cast<Cell>(view.s32(4));
  model.far_weight = static_cast<Cell>(view.s32(5));
  model.near_past_weight = static_cast<Cell>(view.s32(6));
  model.bias = static_cast<Cell>(view.s32(7));
}

Lane read_lane(const MessageView& view) {
  Lane lane;
  lane.name = read_text(view, 1);
  lane.model.width = view.u32(2, none);
  lane.model.low = view.u32(3);
  lane.model.gate = read_flag(view.message(4));
  lane.period = view.u32(5);
  lane.text_column = view.u32(6, none);
  for (const Bytes entry : view.all_bytes(7)) lane.dictionary.emplace_back(as_text(entry));
  lane.model.recall = view.flag(8);
  read_predictor(view.message(9), lane.model);
  read_context_mix(view.message(10), lane.model);
  lane.model.first_context = read_first_context(view, 11);
  const std::vector<Cell> constants = view.packed_u32(12);
  require(constants.size() <= max_constants, "a lane with too many constants");
  std::ranges::copy(constants, lane.model.constants);
  lane.model.constant_count = static_cast<std::uint32_t>(constants.size());
  lane.is_structure = view.flag(13);
  lane.is_real = view.flag(14);
  return lane;
}

BoundCodec read_codec(const MessageView& view) {
  BoundCodec bound;
  FieldCodec& codec = bound.codec;
  bound.name = read_text(view, 1);
  codec.kind = read_enum(view, 2, CodecKind::one_axis);
  codec.type = read_enum(view, 3, ValueType::u64);
  bound.value_column = view.u32(4);
  codec.value_cells = view.u32(5);
  bound.code_column = view.u32(6);
  codec.code_cells = view.u32(7);
  bound.gate = read_flag(view.message(8));
  codec.clamp = view.flag(9);
  codec.step = view.real(10);
  codec.inverse_step = view.real(11);
  codec.bound = view.real(12);
  codec.low = view.real(13);
  codec.high = view.real(14);
  codec.turn = view.real(15);
  codec.integer_step = view.u64(16);
  codec.integer_low = view.u64(17);
  codec.integer_high = view.u64(18);
  codec.first_code = view.u64(19);
  codec.code_limit = view.u32(20);
  codec.axis = view.u32(21);
  const MessageView format = view.message(22);
  codec.format = {format.flag(1), format.u32(2),  format.u32(3),
                  format.s32(4),  format.flag(5), format.flag(6)};
  codec.constants = view.packed_u32(23);
  codec.text = read_text(view, 24);
  bound.optional_parts = read_all(view, 25, 4, [](const MessageView& part) {
    return OptionalPart{read_flag(part.message(1)), part.u32(2), part.u64(3)};
  });
  bound.text_column = view.u32(26);
  bound.max_error = view.real(27);
  return bound;
}

Child read_child(const MessageView& view) {
  return {view.u32(1), read_flag(view.message(2)), view.flag(4), view.packed_u32(3),
          read_text(view, 5)};
}

Part read_part(const MessageView& view) {
  Part part;
  part.kind = read_enum(view, 1, PartKind::align);
  part.size = view.u32(2);
  part.big_endian = view.flag(3);
  part.bits = read_all(
      view, 4, 64, [](const MessageView& bits) { return Part::Bits{bits.u64(1), bits.u32(2)}; });
  part.column = view.u32(5);
  part.text_column = view.u32(6);
  part.child = view.u32(7);
  part.cases = read_all(view, 8, max_fields, read_case);
  std::ranges::stable_sort(part.cases, {}, &Case::number);
  part.counted = view.flag(9);
  part.length_part = view.u32(10, none);
  part.length_bits = view.u32(11);
  part.length_from_start = view.flag(12);
  part.fixed_size = view.u32(13, none);
  part.reserve = view.u32(14);
  part.open_ended = view.flag(15);
  return part;
}

/// Lays out one message's fields side by side, and numbers them in the order that they are written.
void read_fields(const MessageView& owner, std::uint32_t number, std::size_t depth, Node& node) {
  const std::vector<Bytes> messages = owner.all_bytes(number);
  const std::size_t first = node.fields.size();
  require(depth <= max_inline_depth && first + messages.size() < max_fields, "too many fields");
  node.fields.resize(first + messages.size() + 1);
  for (std::size_t i = 0; i < messages.size(); ++i) {
    const MessageView view = owner.inner(messages[i]);
    Field field;
    field.tag = view.u32(1);
    std::array<std::uint8_t, 8> tag_bytes{};
    field.tag_size =
        static_cast<std::uint8_t>(write_varint(tag_bytes.data(), field.tag) - tag_bytes.data());
    field.tag_bytes = load<std::uint64_t>(tag_bytes.data());
    field.kind = read_enum(view, 2, FieldKind::embedded);
    if (field.kind == FieldKind::fixed32 && field.tag_size == 1) field.float_tag = field.tag;
    field.column = view.u32(3);
    field.text_column = view.u32(4);
    field.present = read_flag(view.message(5));
    field.low = view.u32(6);
    field.span = view.u32(7);
    field.child = view.u32(9);
    field.is_joint = view.flag(12);
    const bool whole_name = view.flag(13);
    field.following = static_cast<std::uint32_t>(messages.size() - i);
    field.position = node.first_escape++;
    if (field.kind == FieldKind::inlined) {
      field.nested = static_cast<std::uint32_t>(node.fields.size());
      read_fields(view, 8, depth + 1, node);
    } else if (field.kind == FieldKind::embedded) {
      field.nested = static_cast<std::uint32_t>(node.embeddings.size());
      node.embeddings.push_back(
          {view.u32(10), whole_name, read_all(view, 11, max_fields, read_case)});
    }
    node.fields[first + i] = field;
  }
  node.fields[first + messages.size()].position = node.first_escape++;
}

Node read_node(const MessageView& view) {
  Node node;
  node.name = read_text(view, 1);
  node.kind = read_enum(view, 2, NodeKind::layout);
  node.lanes = read_all(view, 3, max_columns, read_lane);
  require(view.u32(4) <= max_columns && view.u32(5) <= max_columns, "too many columns");
  node.lane_count = static_cast<std::uint32_t>(node.lanes.size());
  node.kept_columns = node.lane_count + view.u32(4);
  node.columns = node.kept_columns + view.u32(5);
  node.codecs = read_all(view, 6, max_columns, read_codec);
  node.first_escape = 1;
  read_fields(view, 7, 0, node);
  node.parts = read_all(view, 8, 256, read_part);
  node.children = read_all(view, 9, max_fields, read_child);
  for (const Child& child : node.children) node.child_rows.push_back(child.rows);
  node.order = view.packed_u32(10);
  if (node.order.empty()) {
    node.order.resize(node.lane_count);
    std::iota(node.order.begin(), node.order.end(), 0);
  }
  node.stream_lanes = view.packed_u32(11);
  node.clock = view.u32(12, none);
  node.clock_is_float = view.flag(13);
  node.first_context = read_first_context(view, 14);
  node.row_cost =
      static_cast<std::uint32_t>(std::max({node.columns + node.children.size(), node.fields.size(),
                                           node.codecs.size(), node.parts.size()}));
  return node;
}

EntropyTable read_table(const MessageView& view) {
  const std::vector<std::uint32_t> listed = view.packed_u32(1);
  require(listed.size() <= symbol::count &&
              std::accumulate(listed.begin(), listed.end(), std::uint64_t{0}) == state_count,
          "an entropy table whose frequencies do not add up");
  Frequencies frequencies{};
  std::ranges::transform(listed, frequencies.begin(),
                         [](auto f) { return static_cast<std::uint16_t>(f); });
  return EntropyTable(frequencies);
}

void read_body(const MessageView& view, Plan& plan) {
  plan.nodes = read_all(view, 1, max_nodes, read_node);
  for (std::uint32_t i = 0; i < plan.nodes.size(); ++i) plan.nodes[i].index = i;
  plan.tables = read_all(view, 2, max_entropy_tables, read_table);
  plan.table_of = {0};
  for (const Bytes map : view.all_bytes(3)) {
    require(map.size() == context::count, "a context map of the wrong size");
    plan.table_of.insert(plan.table_of.end(), map.begin(), map.end());
  }
  plan.table_of.shrink_to_fit();  // So that a sanitizer sees a read past its end.
  for (std::uint32_t i = 0; i < 2; ++i) {
    const MessageView direction = view.message(4 + i);
    if (view.has(4 + i))
      plan.directions[i] = {direction.u32(1), direction.u32(2), direction.flag(3)};
  }
  plan.exception_node = view.u32(6);
  plan.server_port = static_cast<std::uint16_t>(view.u32(7));
  plan.trained_on = view.packed_fixed64(8);
}

void schedule_lanes(Node& node) {
  for (const std::uint32_t index : node.order) {
    Lane& lane = node.lanes[index];
    lane.model.lane = index;
    const auto place = static_cast<std::uint32_t>(node.schedule.size());
    const bool is_text = lane.model.is_text = lane.text_column != none;
    if (is_text && place != (node.run_ends.empty() ? 0 : node.run_ends.back()))
      node.run_ends.push_back(place);
    if (is_text || index == node.clock || place + 1 == node.lane_count)
      node.run_ends.push_back(place + 1);
    if (lane.period != 0) node.periodic_lanes.push_back(index);
    node.schedule.push_back(lane.model);
  }
}

void sort_codecs(Node& node) {
  std::vector<bool> is_common(node.columns);
  for (std::uint32_t i = 0; i < node.codecs.size(); ++i) {
    const BoundCodec& bound = node.codecs[i];
    const FieldCodec& codec = bound.codec;
    if (codec.kind == CodecKind::common) is_common[bound.code_column] = true;
    // An absent field is zero, and then needs no help to get the code zero.
    const bool is_quick = has_kernel(codec) && !is_rotation(codec.kind) && codec.low <= 0 &&
                          codec.high >= 0 && bound.code_column < node.lane_count &&
                          (bound.gate.mask == 0 || !is_common[bound.gate.column]);
    if (is_quick) {
      node.quick_codecs.push_back({&codec, bound.value_column, bound.code_column});
    } else {
      node.other_codecs.push_back(i);
    }
  }
}

}  // namespace

std::uint64_t Plan::id_of(Bytes body) noexcept { return siphash({}, format_version, body) | 1; }

std::shared_ptr<const Plan> Plan::load(Bytes file) {
  if (file.size() > max_plan_size) throw PlanError("it is larger than a plan may be, 32 MiB");
  std::size_t fields_left = max_plan_fields;
  const MessageView view(file, fields_left);
  if (view.u32(1) != magic) throw PlanError("it is not a plan");
  if (view.u32(2) != format_version) {
    throw PlanError("it has format version " + std::to_string(view.u32(2)) +
                    ", and this program reads version " + std::to_string(format_version));
  }
  auto plan = std::make_shared<Plan>();
  plan->id = id_of(view.bytes(3));
  if (plan->id != view.u64(4)) throw PlanError("it is damaged: its checksum does not match");
  read_body(view.message(3), *plan);
  validate(*plan);
  for (Node& node : plan->nodes) {
    schedule_lanes(node);
    sort_codecs(node);
  }
  plan->file.assign(file.begin(), file.end());
  return plan;
}

}  // namespace tightwire
