#include "codec/compile/build/framing_compiler.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "codec/compile/build/transports.hpp"

namespace tightwire {
namespace {

using Content = LaneFacts::Content;
using Range = NodeBuilder::Range;
using Names = std::vector<std::string>;

constexpr std::size_t most_parts = 200;

/// The key that says what a part is, and the other keys that such a part may have.
const std::vector<Names>& part_keys() {
  static const std::vector<Names> all{
      {"field", "type", "bits", "zero_bits", "checksum", "covers_body", "stream"},
      {"bytes", "size", "includes_header", "checksum", "covers_body"},
      {"message", "size", "includes_header", "may_cut"},
      {"layout", "size", "includes_header", "may_cut"},
      {"switch", "cases", "default", "size", "includes_header", "may_cut"},
      {"repeat", "count", "key", "size", "includes_header"},
      {"pad_to"},
      {"align"},
      {"trailer", "covers_body"},
  };
  return all;
}

std::string kind_of(const Setting& part) {
  Names kinds;
  for (const Names& keys : part_keys()) {
    if (part.has(keys[0])) {
      part.allow_only(keys);
      return keys[0];
    }
    kinds.push_back(keys[0]);
  }
  part.fail(fmt::format("a part of a framing needs one of these keys: {}", fmt::join(kinds, ", ")));
}

bool refers_to(const Setting& part, const char* key, const std::string& name) {
  const std::optional<Setting> found = part.find(key);
  return found && found->is_text() && found->text() == name;
}

/// Sets the size and byte order, and returns the bits that the number has.
std::uint64_t read_number_type(const Setting& type, pb::Part& part) {
  const std::size_t index = type.one_of(
      {"varint", "u8", "u16le", "u16be", "u24le", "u24be", "u32le", "u32be", "u64le", "u64be"});
  part.set_size(index < 2 ? static_cast<std::uint32_t>(index)
                          : std::array{2U, 3U, 4U, 8U}[index / 2 - 1]);
  part.set_big_endian(index >= 2 && index % 2 == 1);
  return part.size() % 8 == 0 ? ~std::uint64_t{0} : low_bits(8 * part.size());
}

std::uint64_t lowest_run_of(std::uint64_t mask) {
  const int first = std::countr_zero(mask);
  return low_bits(static_cast<unsigned>(std::min(32, std::countr_one(mask >> first)))) << first;
}

/// The named bit fields of a number, and then what is left of it, in runs of up to 32 bits.
std::vector<std::pair<std::string, std::uint64_t>> split_bits(const Setting& field,
                                                              std::uint64_t left) {
  std::vector<std::pair<std::string, std::uint64_t>> fields;
  const std::optional<Setting> bits = field.find("bits");
  for (const Setting& entry : bits ? bits->entries() : std::vector<Setting>()) {
    const auto mask =
        static_cast<std::uint64_t>(entry.integer(1, std::numeric_limits<std::int64_t>::max()));
    if (mask != lowest_run_of(mask))
      entry.fail("a bit field's mask must be 1 to 32 adjacent bits, such as 0x0F");
    if ((mask & ~left) != 0) entry.fail("this mask overlaps another, or lies outside the field");
    left &= ~mask;
    fields.emplace_back(entry.key(), mask);
  }
  const std::string name = field.need("field", "").text();
  for (bool is_first = !bits; left != 0; left &= ~lowest_run_of(left), is_first = false) {
    fields.emplace_back(is_first ? name : fmt::format("{}:bit{}", name, std::countr_zero(left)),
                        lowest_run_of(left));
  }
  return fields;
}

}  // namespace

FramingCompiler::FramingCompiler(const Profile& profile, Setting section, MessageCompiler& messages,
                                 Draft& draft)
    : profile_(profile), section_(std::move(section)), messages_(messages), draft_(draft) {
  if (const std::optional<Setting> transport = profile.top.find("transport"))
    preset_ = transport_layouts(*transport);
}

std::uint32_t FramingCompiler::compile() {
  return build(preset_ ? Target{"datagram", true, preset_->find("datagram")} : payload()).node;
}

FramingCompiler::Target FramingCompiler::payload() const {
  const std::optional<Setting> message = section_.find("message");
  const std::optional<Setting> framing = section_.find("framing");
  if (message.has_value() == framing.has_value())
    section_.fail(R"(a direction needs either "message" or "framing")");
  if (message)
    return {"", false, std::nullopt, &profile_.schema.message(message->text(), message->where())};
  return framing->is_text() ? resolve(*framing, false) : Target{section_.key(), false, framing};
}

FramingCompiler::Target FramingCompiler::resolve(const Setting& name, bool from_preset) const {
  if (from_preset && preset_)
    return name.text() == "payload" ? payload()
                                    : Target{name.text(), true, preset_->find(name.text())};
  const std::optional<Setting> layouts = profile_.top.find("layouts");
  Names valid;
  for (const Setting& layout : layouts ? layouts->entries() : std::vector<Setting>()) {
    if (layout.key() == name.text()) return {name.text(), false, layout};
    valid.push_back(layout.key());
  }
  for (const MessageType* message : profile_.schema.messages()) {
    if (message->full_name() == name.text()) return {"", false, std::nullopt, message};
    valid.push_back(message->full_name());
  }
  name.fail(fmt::format("there is no layout or message {}{}", quote(name.text()),
                        suggest(name.text(), valid)));
}

void FramingCompiler::splice(const Target& target, Splice& whole) const {
  if (!whole.open_layouts.insert(target.name).second)
    target.parts->fail("this layout contains itself; a layout may not");
  for (const Setting& part : target.parts->items()) {
    if (++whole.visited > most_parts) part.fail("a layout may have 200 parts at most");
    if (kind_of(part) == "layout" && !part.has("size") && !part.has("may_cut")) {
      const Target inner = resolve(part.need("layout", ""), target.is_preset);
      if (inner.parts && inner.is_preset == target.is_preset) {
        splice(inner, whole);
        continue;
      }
    }
    whole.items.push_back({part, target.is_preset});
  }
  whole.open_layouts.erase(target.name);
}

FramingCompiler::Built FramingCompiler::build(const Target& target) {
  if (target.message != nullptr) return {messages_.node_for(*target.message), true, true};
  const auto [found, is_new] =
      built_.emplace(std::pair(target.name, target.is_preset), std::nullopt);
  if (found->second) return *found->second;
  if (!is_new) target.parts->fail("this layout contains itself; a layout may not");

  const std::string name = target.is_preset
                               ? profile_.top.need("transport", "").text() + "." + target.name
                               : target.name;
  const std::uint32_t node = NodeBuilder::reserve(draft_, name, pb::Node::LAYOUT);
  Splice whole;
  splice(target, whole);
  Layout layout{{draft_, node}, std::move(whole.items)};
  for (std::size_t i = 0; i < layout.items.size(); ++i) add_part(layout, i);
  layout.builder.finish();
  const auto& children = layout.builder.node().children();
  const Built built{
      node, layout.takes_the_rest,
      layout.repeats_messages || std::ranges::any_of(children, &pb::Child::is_stream)};
  found->second = built;
  return built;
}

void FramingCompiler::add_part(Layout& layout, std::size_t index) {
  const Item& item = layout.items[index];
  const std::string kind = kind_of(item.setting);
  pb::Part& part = *layout.builder.node().add_parts();
  if (layout.takes_the_rest && kind != "trailer") {
    item.setting.fail(
        R"(the part before this one runs to the end, so only a trailer can follow; give it a "size")");
  }
  if (item.setting.is_set("checksum")) note_checksum(item.setting);
  if (item.setting.is_set("may_cut"))
    cut_ = item.is_preset ? profile_.top.find("transport") : item.setting;
  if (kind == "field") {
    add_number(layout, index, part);
  } else if (kind == "pad_to" || kind == "align") {
    part.set_kind(kind == "align" ? pb::Part::ALIGN : pb::Part::PAD);
    part.set_size(
        static_cast<std::uint32_t>(item.setting.need(kind, "").integer(1, max_datagram_size)));
  } else if (kind == "trailer") {
    add_trailer(layout, item.setting, part);
  } else {
    set_extent(layout, index, add_content(layout, item, part), part);
  }
}

void FramingCompiler::note_checksum(const Setting& setting) {
  if (!checksum_ && (!setting.has("covers_body") || setting.is_set("covers_body")))
    checksum_ = setting;
}

void FramingCompiler::add_number(Layout& layout, std::size_t index, pb::Part& part) {
  const Setting& setting = layout.items[index].setting;
  NodeBuilder& builder = layout.builder;
  part.set_kind(pb::Part::NUMBER);
  part.set_column(builder.add_slots(1));
  std::uint64_t all = read_number_type(
      setting.need("type", R"(say how it is written, as in type = "u16le")"), part);
  const auto uses_of = [&](const std::string& name, const char* key) {
    return std::count_if(layout.items.begin() + static_cast<std::ptrdiff_t>(index),
                         layout.items.end(),
                         [&](const Item& later) { return refers_to(later.setting, key, name); });
  };
  // A type, size or count is read from 32 bits, so a wider one must not fit the framing.
  const std::string whole = setting.need("field", "").text();
  const bool is_used_whole =
      !setting.has("bits") &&
      uses_of(whole, "switch") + uses_of(whole, "size") + uses_of(whole, "count") != 0;
  if (const std::optional<Setting> zero = setting.find("zero_bits")) {
    all &= ~static_cast<std::uint64_t>(
        zero->integer(1, static_cast<std::int64_t>(std::min(all, low_bits(63)))));
    if (is_used_whole && (all & (all + 1)) != 0)
      zero->fail(R"(this mask splits the number; name the part that is used in "bits")");
  }
  if (is_used_whole) all &= low_bits(32);
  for (const auto& [name, mask] : split_bits(setting, all)) {
    const auto uses = [&, &name = name](const char* key) { return uses_of(name, key); };
    if (uses("size") + uses("count") > 1 || (uses("size") != 0 && uses("switch") != 0)) {
      setting.fail(quote(name) + " is a size or a count, and can be used only once");
    }
    Number number{static_cast<int>(index), part.bits_size(), Number::Use::value};
    if (uses("size") != 0) number.use = Number::Use::length;
    if (uses("count") != 0) number.use = Number::Use::count;
    if (!layout.numbers.emplace(name, number).second)
      setting.fail(quote(name) + " is already a field of this layout; rename one");

    pb::Part::Bits& bits = *part.add_bits();
    bits.set_mask(mask);
    if (number.use == Number::Use::length) {
      bits.set_column(builder.add_slots(1));
      continue;
    }
    const auto width = static_cast<unsigned>(std::popcount(mask));
    bits.set_column(builder.add_lane(
        builder.node().name() + "." + name, all <= 0xFFFF ? Content::integer : Content::secret, {},
        part.size() == 0 ? std::nullopt : std::optional(Range{0, width})));
    builder.lane(bits.column()).set_recall(part.size() == 8 && !setting.is_set("checksum"));
    if (setting.is_set("stream")) builder.node().add_stream_lanes(bits.column());
  }
}

void FramingCompiler::add_trailer(Layout& layout, const Setting& setting, pb::Part& part) {
  const auto size = static_cast<Cell>(setting.need("trailer", "").integer(1, max_datagram_size));
  const NodeBuilder::Text text =
      layout.builder.add_text(layout.builder.node().name() + ".trailer", {}, Range{size, 0});
  layout.builder.lane(text.lane).set_recall(false);
  part.set_kind(pb::Part::BYTES);
  part.set_column(text.lane);
  part.set_text_column(text.column);
  part.set_fixed_size(size);
  note_checksum(setting);
}

std::uint32_t FramingCompiler::column_of(Layout& layout, const Setting& name) const {
  const auto found = layout.numbers.find(name.text());
  if (found == layout.numbers.end()) {
    Names valid;
    for (const auto& entry : layout.numbers) valid.push_back(entry.first);
    name.fail(fmt::format("no field {} comes before this in its layout{}", quote(name.text()),
                          suggest(name.text(), valid)));
  }
  return layout.builder.node().parts(found->second.part).bits(found->second.bits).column();
}

/// Returns whether the content would take all the bytes that it is given.
bool FramingCompiler::add_content(Layout& layout, const Item& item, pb::Part& part) {
  const Setting& setting = item.setting;
  NodeBuilder& builder = layout.builder;
  if (setting.has("switch")) return add_choice(layout, item, part);
  if (setting.has("repeat")) {
    add_repeat(layout, item, part);
    return !part.counted();
  }
  if (const std::optional<Setting> name = setting.find("bytes")) {
    const std::optional<Setting> size = setting.find("size");
    const bool is_fixed = size && !size->is_text();
    const NodeBuilder::Text text = builder.add_text(
        builder.node().name() + "." + name->text(), {},
        is_fixed ? std::optional(Range{static_cast<Cell>(size->integer(1, max_datagram_size)), 0})
                 : std::nullopt);
    part.set_kind(pb::Part::BYTES);
    part.set_column(text.lane);
    part.set_text_column(text.column);
    return true;
  }
  const Setting name = setting.need(setting.has("message") ? "message" : "layout", "");
  const Built body = build(resolve(name, item.is_preset));
  const std::uint32_t lane =
      builder.add_lane(builder.node().name() + ":body", Content::structure, {}, Range{1, 0});
  part.set_kind(pb::Part::BODY);
  part.set_child(builder.add_child(name.text(), body.node, {lane, 1, 1}, body.has_message));
  return body.takes_the_rest;
}

bool FramingCompiler::add_choice(Layout& layout, const Item& item, pb::Part& part) {
  NodeBuilder& builder = layout.builder;
  const Setting selector = item.setting.need("switch", "");
  const std::vector<Setting> cases =
      item.setting
          .need("cases", R"(say what follows each value, as in cases = { 1 = "game.Move" })")
          .entries();
  part.set_kind(pb::Part::CHOICE);
  part.set_column(column_of(layout, selector));
  const Number& number = layout.numbers.at(selector.text());
  const int width = std::popcount(builder.node().parts(number.part).bits(number.bits).mask());
  const std::string name = builder.node().name() + "." + selector.text();

  // Values that lead to the same node share a child, and so a baseline.
  Flag flag{builder.add_lane(name + ":case", Content::structure, {},
                             Range{1, width_for_codes(cases.size())}),
            none, 0};
  std::map<std::uint32_t, std::uint32_t> children;
  bool all_take_the_rest = true;
  const auto child_for = [&](const Built& built) {
    all_take_the_rest &= built.takes_the_rest;
    const auto [found, is_new] = children.emplace(built.node, 0);
    if (is_new) {
      ++flag.match;
      found->second = builder.add_child(name, built.node, flag, built.has_message);
    }
    return found->second;
  };
  std::set<std::uint64_t> seen;
  for (const Setting& each : cases) {
    pb::Case& added = *part.add_cases();
    added.set_number(read_case_number(each, nullptr));
    if (added.number() >> width != 0)
      each.fail(fmt::format("a switch reads {} bits of {}, which can never be this", width,
                            quote(selector.text())));
    if (!seen.insert(added.number()).second) each.fail("this value is listed twice; keep one");
    added.set_child(child_for(build(resolve(each, item.is_preset))));
  }
  const std::optional<Setting> fallback = item.setting.find("default");
  const Built other = fallback
                          ? build(resolve(*fallback, item.is_preset))
                          : Built{messages_.add_opaque_node(name + " (other cases)"), true, false};
  if (item.setting.is_set("may_cut") && !fallback) fragment_nodes_.push_back(other.node);
  part.set_child(child_for(other));
  return all_take_the_rest;
}

void FramingCompiler::add_repeat(Layout& layout, const Item& item, pb::Part& part) {
  NodeBuilder& builder = layout.builder;
  const Setting name = item.setting.need("repeat", "");
  const Built record = build(resolve(name, item.is_preset));
  if (record.takes_the_rest && !item.is_preset) {
    name.fail(quote(name.text()) +
              R"( runs to the end, so no second one can follow; give its body a "size")");
  }
  const std::optional<Setting> count = item.setting.find("count");
  const std::uint32_t lane =
      count ? column_of(layout, *count)
            : builder.add_lane(builder.node().name() + "." + name.text() + ":count",
                               Content::structure, {});
  part.set_kind(pb::Part::REPEAT);
  part.set_counted(count.has_value());
  const pb::Node& node = draft_.plan.nodes(static_cast<int>(record.node));
  // A record's own messages tell the stream, so one that holds none, such as a ping, starts none.
  part.set_child(
      builder.add_child(name.text(), record.node, {lane, 0, 0}, node.kind() == pb::Node::MESSAGE));
  layout.repeats_messages |= record.has_message;

  const std::optional<Setting> keys = item.setting.find("key");
  std::set<std::uint32_t> lanes;
  for (const Setting& key : keys ? keys->items() : std::vector<Setting>()) {
    const auto found =
        std::ranges::find(node.lanes(), node.name() + "." + key.text(), &pb::Lane::name);
    if (found == node.lanes().end())
      key.fail(
          fmt::format("{} has no field {} to be a key", quote(name.text()), quote(key.text())));
    lanes.insert(static_cast<std::uint32_t>(found - node.lanes().begin()));
  }
  builder.node().mutable_children()->rbegin()->mutable_key_lanes()->Assign(lanes.begin(),
                                                                           lanes.end());
}

void FramingCompiler::set_extent(Layout& layout, std::size_t index, bool content_takes_the_rest,
                                 pb::Part& part) {
  const Setting& setting = layout.items[index].setting;
  const std::optional<Setting> size = setting.find("size");
  part.set_length_from_start(setting.is_set("includes_header"));
  if (part.length_from_start() && !(size && size->is_text()))
    setting.fail(R"("includes_header" needs a field as its "size")");
  if (size && size->is_text()) {
    (void)column_of(layout, *size);
    const Number& length = layout.numbers.at(size->text());
    part.set_length_part(static_cast<std::uint32_t>(length.part));
    part.set_length_bits(static_cast<std::uint32_t>(length.bits));
    if (layout.builder.node().parts(length.part).size() == 0)
      check_varint_length(layout, static_cast<std::size_t>(length.part), index);
    return;
  }
  if (size) {
    part.set_fixed_size(static_cast<std::uint32_t>(size->integer(1, max_datagram_size)));
    return;
  }
  for (std::size_t i = index + 1; i < layout.items.size(); ++i) {
    const std::optional<Setting> trailer = layout.items[i].setting.find("trailer");
    if (trailer)
      part.set_reserve(part.reserve() + static_cast<Cell>(trailer->integer(1, max_datagram_size)));
  }
  part.set_open_ended(!content_takes_the_rest);
  layout.takes_the_rest = content_takes_the_rest;
}

/// A varint's size is known only after its content's, so nothing up to there may count it.
void FramingCompiler::check_varint_length(const Layout& layout, std::size_t length,
                                          std::size_t content) {
  for (std::size_t i = length + 1; i <= content; ++i) {
    const Setting& part = layout.items[i].setting;
    if (!part.has("align") && !part.has("pad_to") && !part.is_set("includes_header")) continue;
    part.fail(
        "this counts the bytes of a varint length, whose size depends on its value; give that "
        "length a fixed type, or leave it and all that follows as bytes");
  }
}

void FramingCompiler::check_lossy_rules(const Effects& effects) {
  if (effects.lossy_rule == nullptr) return;
  const Setting& rule = effects.lossy_rule->setting;
  if (checksum_ && checksum_->where().file != rule.where().file)
    rule.fail("a lossy rule would break the transport's checksum; remove the lossy rules");
  if (checksum_) {
    rule.fail(
        fmt::format("a lossy rule would break the trailer or checksum at line {}; remove the lossy "
                    "rules, or add "
                    "covers_body = false there if it covers neither the message nor its length",
                    checksum_->where().line));
  }
  if (!cut_) return;
  const std::optional<Setting> claim = profile_.top.find("whole_messages");
  if (!claim || !claim->boolean()) {
    rule.fail(
        fmt::format("a lossy rule could damage a message that is cut into pieces, as line {} "
                    "allows; remove the lossy rules, "
                    "or put whole_messages = true at the top if no message is ever cut",
                    cut_->where().line));
  }
  draft_.whole_messages_claim = claim->where();
  draft_.denied_fragment_nodes.insert(draft_.denied_fragment_nodes.end(), fragment_nodes_.begin(),
                                      fragment_nodes_.end());
}

}  // namespace tightwire
