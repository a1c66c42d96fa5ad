#include "codec/compile/build/node_builder.hpp"

#include <fmt/format.h>

namespace tightwire {
namespace {

constexpr std::uint32_t text_tag = 1U << 30;
constexpr std::uint32_t slot_tag = 1U << 31;

/// A change to one bit costs about as many bits as lie below it.
constexpr unsigned presence_bits_in_a_lane = 8;

}  // namespace

void set_flag(pb::Flag& to, const Flag& flag) {
  to.set_column(flag.column);
  to.set_mask(flag.mask);
  to.set_match(flag.match);
}

std::uint32_t NodeBuilder::reserve(Draft& draft, const std::string& name, pb::Node::Kind kind) {
  pb::Node& node = *draft.plan.add_nodes();
  node.set_name(name);
  node.set_kind(kind);
  draft.facts.emplace_back();
  return static_cast<std::uint32_t>(draft.facts.size() - 1);
}

std::uint32_t NodeBuilder::add_lane(const std::string& name, LaneFacts::Content content,
                                    const Flag& gate, std::optional<Range> range) {
  pb::Lane& lane = *node().add_lanes();
  lane.set_name(name);
  lane.set_is_structure(content == LaneFacts::Content::structure);
  if (gate.mask != 0) set_flag(*lane.mutable_gate(), gate);
  if (range) {
    lane.set_low(range->low);
    lane.set_width(range->width);
  }
  draft_.facts[index_].push_back({content});
  return lane_count() - 1;
}

std::uint32_t NodeBuilder::add_slots(unsigned count) {
  node().set_slot_columns(node().slot_columns() + count);
  return slot_tag | (node().slot_columns() - count);
}

NodeBuilder::Text NodeBuilder::add_text(const std::string& name, const Flag& gate,
                                        std::optional<Range> length) {
  const Text text{add_lane(name, LaneFacts::Content::secret, gate, length),
                  text_tag | node().text_columns()};
  node().set_text_columns(node().text_columns() + 1);
  lane(text.lane).set_text_column(text.column);
  lane(text.lane).set_recall(true);
  return text;
}

Flag NodeBuilder::add_presence() {
  if (presence_lane_ == none || lane(presence_lane_).width() == presence_bits_in_a_lane) {
    presence_lane_ =
        add_lane(node().name() + ":presence", LaneFacts::Content::structure, {}, Range{0, 0});
  }
  pb::Lane& bits = lane(presence_lane_);
  const Cell bit = Cell{1} << bits.width();
  bits.set_width(bits.width() + 1);
  return {presence_lane_, bit, bit};
}

std::uint32_t NodeBuilder::add_child(const std::string& name, std::uint32_t child_node,
                                     const Flag& rows, bool is_stream) {
  pb::Child& child = *node().add_children();
  child.set_name(name);
  child.set_node(child_node);
  set_flag(*child.mutable_rows(), rows);
  child.set_is_stream(is_stream);
  return static_cast<std::uint32_t>(node().children_size() - 1);
}

std::uint32_t NodeBuilder::final_number(std::uint32_t column) const {
  if ((column & slot_tag) != 0) return lane_count() + node().text_columns() + (column ^ slot_tag);
  return (column & text_tag) != 0 ? lane_count() + (column ^ text_tag) : column;
}

void NodeBuilder::finish_fields(google::protobuf::RepeatedPtrField<pb::Field>& fields) const {
  for (pb::Field& field : fields) {
    field.set_column(final_number(field.column()));
    field.set_text_column(final_number(field.text_column()));
    finish_fields(*field.mutable_fields());
  }
}

void NodeBuilder::finish() {
  pb::Node& built = node();
  if (lane_count() + built.slot_columns() == 0) built.set_slot_columns(1);
  if (lane_count() + built.text_columns() + built.slot_columns() > max_columns / 2) {
    throw InputError(fmt::format("{} has too many fields: a message may have about {}",
                                 built.name(), max_columns / 4));
  }
  for (pb::Lane& each : *built.mutable_lanes()) {
    if (each.has_text_column()) each.set_text_column(final_number(each.text_column()));
  }
  for (pb::Codec& codec : *built.mutable_codecs()) {
    codec.set_value_column(final_number(codec.value_column()));
    codec.set_code_column(final_number(codec.code_column()));
    codec.set_text_column(final_number(codec.text_column()));
  }
  finish_fields(*built.mutable_fields());
  for (pb::Part& part : *built.mutable_parts()) {
    part.set_column(final_number(part.column()));
    part.set_text_column(final_number(part.text_column()));
    for (pb::Part::Bits& bits : *part.mutable_bits()) bits.set_column(final_number(bits.column()));
  }
}

}  // namespace tightwire
