#include "codec/compile/build/message_compiler.hpp"

#include <fmt/format.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/wire_format.h>

#include <algorithm>
#include <charconv>
#include <set>

namespace tightwire {
namespace {

using Content = LaneFacts::Content;
using google::protobuf::internal::WireFormat;

// An inlined message costs its lanes in every row, there or not, and saves a table when it is
// there.
constexpr std::size_t largest_inlined = 24;
constexpr std::size_t most_lanes_with_inlining = 96;
constexpr std::size_t deepest_inlined = 4;

bool is_any(const MessageType& message) { return message.full_name() == "google.protobuf.Any"; }

bool is_lossy_for_integers(const Rule* rule) {
  return rule != nullptr && (rule->setting.has("step") || rule->setting.has("max_error") ||
                             rule->setting.has("clamp"));
}

/// Whether a proto2 field reads as something other than zero, or empty, when it is absent.
bool has_other_default(const FieldType& type) {
  switch (type.cpp_type()) {
    case FieldType::CPPTYPE_STRING: return !type.default_value_string().empty();
    case FieldType::CPPTYPE_ENUM: return type.default_value_enum()->number() != 0;
    case FieldType::CPPTYPE_BOOL: return type.default_value_bool();
    case FieldType::CPPTYPE_INT32: return type.default_value_int32() != 0;
    case FieldType::CPPTYPE_UINT32: return type.default_value_uint32() != 0;
    case FieldType::CPPTYPE_INT64: return type.default_value_int64() != 0;
    default: return type.default_value_uint64() != 0;
  }
}

/// Whether a lane holds the field of that name, or something within it.
bool is_within(const std::string& lane, const std::string& field) {
  return lane.starts_with(field) &&
         (lane.size() == field.size() || lane[field.size()] == '.' || lane[field.size()] == ':');
}

}  // namespace

std::uint64_t read_case_number(const Setting& entry,
                               const google::protobuf::EnumDescriptor* names) {
  std::string_view text = entry.key();
  if (const auto* named = names != nullptr ? names->FindValueByName(entry.key()) : nullptr) {
    return static_cast<std::uint64_t>(std::int64_t{named->number()});
  }
  const bool is_hex = text.starts_with("0x");
  text.remove_prefix(is_hex ? 2 : 0);
  std::int64_t number = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, is_hex ? 16 : 10);
  if (error == std::errc() && end == text.data() + text.size())
    return static_cast<std::uint64_t>(number);
  std::vector<std::string> valid;
  for (int i = 0; names != nullptr && i < names->value_count(); ++i)
    valid.push_back(names->value(i)->name());
  entry.fail(fmt::format("{} is not a number{}", quote(entry.key()), suggest(entry.key(), valid)));
}

std::uint32_t MessageCompiler::node_for(const MessageType& message, const RuleScope& scope) {
  const auto [found, is_new] = nodes_.emplace(std::pair(&message, scope), 0);
  if (nodes_.size() > max_nodes) {
    profile_.top.fail(
        fmt::format("the rules combine in so many ways that a plan would need over {} nodes, as "
                    "for {}; move some to the inner messages' own tables",
                    max_nodes, message.full_name()));
  }
  if (is_new) {
    found->second = NodeBuilder::reserve(draft_, message.full_name(), pb::Node::MESSAGE);
    pending_.push_back({found->second, &message, scope});
  }
  return found->second;
}

std::uint32_t MessageCompiler::add_opaque_node(const std::string& name) {
  const std::uint32_t index = NodeBuilder::reserve(draft_, name, pb::Node::OPAQUE);
  NodeBuilder builder(draft_, index);
  (void)builder.add_text(name, {}, std::nullopt);
  builder.finish();
  return index;
}

void MessageCompiler::finish() {
  for (; !pending_.empty(); pending_.pop_front()) {
    const PendingNode next = pending_.front();
    current_ = next.index;
    NodeBuilder builder(draft_, next.index);
    ValueCompiler values(builder, grids_, effects_[next.index]);
    Level level{builder, values, *next.message, next.scope, next.message->full_name(), {}, 0};
    add_fields(level, *builder.node().mutable_fields());
    builder.finish();
  }
  for (const PendingKey& key : keys_) resolve(key);
  keys_.clear();
}

Effects MessageCompiler::effects_beneath(std::uint32_t node) const {
  Effects all;
  std::set seen{node};
  for (std::vector pending{node}; !pending.empty();) {
    const std::uint32_t next = pending.back();
    pending.pop_back();
    if (const auto found = effects_.find(next); found != effects_.end()) {
      if (all.lossy_rule == nullptr) all.lossy_rule = found->second.lossy_rule;
      all.may_grow |= found->second.may_grow;
    }
    for (const pb::Child& child : draft_.plan.nodes(static_cast<int>(next)).children()) {
      if (seen.insert(child.node()).second) pending.push_back(child.node());
    }
  }
  return all;
}

void MessageCompiler::add_fields(Level& level, Fields& fields) {
  std::map<const FieldType*, pb::Field*> slots;
  std::vector<const FieldType*> types = fields_of(level.message);
  std::erase_if(types, [](const FieldType* type) { return type->type() == FieldType::TYPE_GROUP; });
  for (const FieldType* type : types) {
    slots[type] = fields.Add();
    slots[type]->set_tag(WireFormat::MakeTag(type));
  }

  std::set<const Rule*> done;
  for (const FieldType* type : types) {
    const Ruling rules = level.scope.ruling_for(*type);
    const auto is_left_to_it = [&](const std::string& part) {
      return level.scope.ruling_for(field_named(level.message, part, {})).joint == rules.joint;
    };
    if (rules.joint == nullptr || !std::ranges::all_of(rules.joint->parts, is_left_to_it)) {
      add_field(level, *type, rules, *slots[type]);
    } else if (const Rule& rule = *rules.joint; done.insert(&rule).second) {
      add_joint(level, rule,
                level.scope.is_held_by(rule) ? level.name : level.name + "." + rule.setting.key(),
                slots);
    }
  }
}

Flag MessageCompiler::add_presence(Level& level, const FieldType& type, pb::Field& field) {
  if (!type.has_presence() && !level.message.options().map_entry()) return level.gate;
  const Flag present = level.builder.add_presence();
  set_flag(*field.mutable_present(), present);
  return present;
}

void MessageCompiler::add_joint(Level& level, const Rule& rule, const std::string& name,
                                const std::map<const FieldType*, pb::Field*>& slots) {
  std::vector<ValueCompiler::Part> parts;
  for (const std::string& part : rule.parts) {
    const FieldType& type = field_named(level.message, part, rule.setting.where());
    parts.push_back({&type, slots.at(&type)});
    (void)add_presence(level, type, *parts.back().field);
  }
  level.values.compile_joint(rule, name, parts, level.gate);
}

void MessageCompiler::add_field(Level& level, const FieldType& type, const Ruling& rules,
                                pb::Field& field) {
  const std::string name = level.name + "." + name_of(type);
  const std::uint32_t first_lane = level.builder.lane_count();
  if (type.is_repeated()) {
    add_repeated(level, type, name, rules, field);
  } else if (type.message_type() != nullptr) {
    add_message(level, type, name, field);
  } else if (rules.envelope != nullptr) {
    add_embedded(level, type, name, rules.envelope->setting, field);
  } else {
    level.values.compile(type, name, rules, add_presence(level, type, field), field);
  }

  const std::optional<Setting> stream = rules.find("stream");
  if (!stream || !stream->boolean()) return;
  if (field.kind() == pb::Field::MESSAGE)
    stream->fail("this message is too large to be a key; mark fields within it");
  for (std::uint32_t lane = first_lane; lane < level.builder.lane_count(); ++lane) {
    if (level.builder.lane(lane).period() != 0) stream->fail("an angle cannot be a stream's key");
    if (is_within(level.builder.lane(lane).name(), name) &&
        std::ranges::count(level.builder.node().stream_lanes(), lane) == 0)
      level.builder.node().add_stream_lanes(lane);
  }
}

std::size_t MessageCompiler::inlined_size(const MessageType& message, std::size_t depth) {
  if (depth > deepest_inlined) return largest_inlined + 1;
  if (const auto known = sizes_.find({&message, depth}); known != sizes_.end())
    return known->second;
  std::size_t size = 0;
  for (const FieldType* type : fields_of(message)) {
    const bool may_inline = type->message_type() != nullptr && !type->is_repeated() &&
                            type->real_containing_oneof() == nullptr;
    size +=
        1 + (may_inline && size <= largest_inlined ? inlined_size(*type->message_type(), depth + 1)
                                                   : 0);
  }
  return sizes_[{&message, depth}] = size;
}

void MessageCompiler::add_message(Level& level, const FieldType& type, const std::string& name,
                                  pb::Field& field) {
  const MessageType& message = *type.message_type();
  const RuleScope scope = level.scope.within(type, message);
  NodeBuilder& builder = level.builder;
  const auto* const oneof = type.real_containing_oneof();
  Flag present;
  if (oneof == nullptr) {
    present = builder.add_presence();
  } else {
    auto [found, is_new] = level.cases.emplace(oneof, Flag{});
    if (is_new) {
      const NodeBuilder::Range range{
          0, width_for_codes(static_cast<std::uint64_t>(oneof->field_count()))};
      found->second = {builder.add_lane(level.name + "." + oneof->name() + ":case",
                                        Content::structure, level.gate, range),
                       none, 0};
    }
    ++found->second.match;
    present = found->second;
  }
  set_flag(*field.mutable_present(), present);

  if (oneof == nullptr && builder.lane_count() <= most_lanes_with_inlining &&
      inlined_size(message, level.depth + 1) <= largest_inlined) {
    field.set_kind(pb::Field::INLINE);
    Level inner{builder, level.values, message, scope, name, present, level.depth + 1};
    add_fields(inner, *field.mutable_fields());
  } else {
    field.set_kind(pb::Field::MESSAGE);
    field.set_child(builder.add_child(name, node_for(message, scope), present, oneof != nullptr));
  }
}

void MessageCompiler::add_repeated(Level& level, const FieldType& type, const std::string& name,
                                   const Ruling& rules, pb::Field& field) {
  const MessageType* const element = type.message_type();
  const bool is_message = element != nullptr;
  const bool is_grouped = !is_message && rules.coding != nullptr && rules.coding->is_joint();
  std::optional<Cell> most = max_length_of(rules);
  if (most && is_grouped) *most /= static_cast<Cell>(rules.coding->parts.size());
  field.set_kind(type.is_packed() ? pb::Field::PACKED : pb::Field::REPEATED);
  field.set_span(most.value_or(none));
  field.set_is_joint(is_grouped &&
                     (is_quaternion(rules.coding->coding) || rules.coding->coding == Coding::cell));
  field.set_column(level.builder.add_lane(
      name + ":count", Content::structure, level.gate,
      most ? std::optional(NodeBuilder::Range{0, width_for_codes(*most)}) : std::nullopt));
  const std::uint32_t node = is_message ? node_for(*element, level.scope.within(type, *element))
                                        : add_element_node(type, name, rules);
  field.set_child(level.builder.add_child(name, node, {field.column(), 0, 0}));
  if (is_message) keys_.push_back({current_, field.child(), &type, rules.find("key")});
}

std::uint32_t MessageCompiler::add_element_node(const FieldType& type, const std::string& name,
                                                const Ruling& rules) {
  const std::uint32_t index = NodeBuilder::reserve(draft_, name, pb::Node::ELEMENT);
  NodeBuilder builder(draft_, index);
  ValueCompiler values(builder, grids_, effects_[index]);
  if (rules.coding != nullptr && rules.coding->is_joint()) {
    const Rule& rule = *rules.coding;
    std::vector<ValueCompiler::Part> parts(rule.parts.size());
    for (std::size_t i = 0; i < parts.size(); ++i) {
      const std::size_t place =
          is_quaternion(rule.coding) ? std::string_view("xyzw").find(rule.parts[i]) : i;
      parts[place] = {&type, builder.node().add_fields()};
    }
    values.compile_joint(rule, name, parts, {});
  } else {
    values.compile(type, name, rules, {}, *builder.node().add_fields());
  }
  builder.finish();
  return index;
}

void MessageCompiler::add_embedded(Level& level, const FieldType& type, const std::string& name,
                                   const Setting& rule, pb::Field& field) {
  const bool by_url = is_any(level.message);
  const FieldType* selector = level.message.FindFieldByNumber(1);
  if (!by_url) {
    const Setting from = rule.need("type_from", "name the sibling field that tells the type");
    selector = &field_named(level.message, from.text(), from.where());
    const bool is_plain =
        selector->type() != FieldType::TYPE_SINT32 && selector->type() != FieldType::TYPE_SINT64;
    if (selector == &type || selector->is_repeated() || !is_plain ||
        selector->real_containing_oneof() != nullptr ||
        !(is_integer(*selector) || is_text(*selector))) {
      from.fail(
          "the type must come from a single enum, string or integer field that is not a sint, "
          "outside any oneof");
    }
    const Ruling rules = level.scope.ruling_for(*selector);
    if (is_lossy_for_integers(rules.coding) || is_lossy_for_integers(rules.joint))
      from.fail("the field that tells the type must not have a lossy rule");
  }
  const Setting types = rule.need("types", "");
  const std::vector<Setting> cases = by_url ? types.items() : types.entries();
  NodeBuilder& builder = level.builder;
  Flag flag{builder.add_lane(name + ":case", Content::structure, level.gate,
                             NodeBuilder::Range{0, width_for_codes(cases.size() + 1)}),
            none, 1};
  field.set_kind(pb::Field::EMBEDDED);
  field.set_selector_tag(WireFormat::MakeTag(selector));
  field.set_child(builder.add_child(name, add_opaque_node(name), flag));
  std::set<std::pair<std::uint64_t, std::string>> seen;
  for (const Setting& each : cases) {
    const MessageType& message = profile_.schema.message(each.text(), each.where());
    pb::Case& added = *field.add_cases();
    if (is_text(*selector)) {
      added.set_type_name(by_url ? message.full_name() : each.key());
      field.set_whole_name(!by_url);
    } else {
      const std::uint64_t number = read_case_number(each, selector->enum_type());
      const bool is_negative_fixed =
          selector->type() == FieldType::TYPE_SFIXED32 && number >> 31 == low_bits(33);
      added.set_number(is_negative_fixed ? static_cast<Cell>(number) : number);
    }
    if (added.number() == 0 && added.type_name().empty() && has_other_default(*selector))
      each.fail(
          "an absent type would be taken for this one, and not for its default; leave it out");
    if (!seen.emplace(added.number(), added.type_name()).second)
      each.fail("this type is listed twice; keep one");
    ++flag.match;
    added.set_child(
        builder.add_child(name, node_for(message, level.scope.within(type, message)), flag, true));
  }
}

void MessageCompiler::resolve(const PendingKey& key) {
  pb::Child& child = *draft_.plan.mutable_nodes(static_cast<int>(key.node))
                          ->mutable_children(static_cast<int>(key.child));
  const pb::Node& node = draft_.plan.nodes(static_cast<int>(child.node()));
  const auto add_lanes = [&](const std::string& path) {
    const int before = child.key_lanes_size();
    for (int lane = 0; lane < node.lanes_size(); ++lane) {
      if (is_within(node.lanes(lane).name(), node.name() + "." + path) &&
          std::ranges::count(child.key_lanes(), lane) == 0) {
        child.add_key_lanes(static_cast<std::uint32_t>(lane));
      }
    }
    return child.key_lanes_size() > before;
  };
  const MessageType& element = *key.field->message_type();
  if (!key.names) {
    if (key.field->is_map()) add_lanes("key");
    if (element.real_oneof_decl_count() == 1 &&
        element.oneof_decl(0)->field_count() == element.field_count()) {
      add_lanes(element.oneof_decl(0)->name());
    }
    return;
  }
  for (const Setting& name : key.names->items()) {
    const std::string path = name.text();
    (void)field_named(element, path.substr(0, path.find('.')), name.where());
    if (!add_lanes(path))
      name.fail(quote(path) + " cannot be a key; name a number, a string or a small message, once");
  }
}

}  // namespace tightwire
