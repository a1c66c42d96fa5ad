#include "codec/simulate/stated_rules.hpp"

#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "codec/compile/build/codec_design.hpp"

namespace tightwire {
namespace {

/// A rule's numbers. A cell's may be given for each axis.
struct Words {
  [[nodiscard]] std::optional<Setting> find(const char* key) const {
    std::optional<Setting> found = rule.setting.find(key);
    return found && found->is_array() ? found->items()[part] : found;
  }
  [[nodiscard]] double real(const char* key, double fallback) const {
    const std::optional<Setting> found = find(key);
    return found ? found->real() : fallback;
  }
  [[nodiscard]] bool says(const char* key, std::string_view text) const {
    const std::optional<Setting> found = find(key);
    return found && found->text() == text;
  }
  [[nodiscard]] double last_cell() const {
    return real("min", 0) + (real("sizes", 0) - 1) * real("step", 1);
  }

  const Rule& rule;
  std::size_t part;
};

void state_integer(const Words& words, const FieldType& field, BoundCodec& bound) {
  FieldCodec& codec = bound.codec;
  const bool has_sign = field.cpp_type() != FieldType::CPPTYPE_UINT32 &&
                        field.cpp_type() != FieldType::CPPTYPE_UINT64;
  codec.kind = CodecKind::integer;
  codec.type = has_sign ? ValueType::i64 : ValueType::u64;
  codec.integer_low = has_sign ? std::uint64_t{1} << 63 : 0;
  codec.integer_high = codec.integer_low - 1;
  if (const auto low = words.find("min")) codec.integer_low = read_value(*low, codec.type);
  if (const auto high = words.find("max")) codec.integer_high = read_value(*high, codec.type);
  if (words.rule.coding == Coding::cell) {
    codec.integer_low = static_cast<std::uint64_t>(std::llround(words.real("min", 0)));
    codec.integer_high = static_cast<std::uint64_t>(std::llround(words.last_cell()));
  }
  bound.max_error =
      std::floor(words.find("step") ? words.real("step", 0) / 2 : words.real("max_error", 0));
}

void state_fixed(const Words& words, const FieldType& field, BoundCodec& bound) {
  FieldCodec& codec = bound.codec;
  const Coding coding = words.rule.coding;
  const bool is_double = field.type() == FieldType::TYPE_DOUBLE;
  const double turn = words.says("unit", "radians") ? 2 * std::numbers::pi : 360;
  double low =
      words.real("min", coding == Coding::range || coding == Coding::fixed ? -HUGE_VAL : 0);
  double high = words.real("max", coding == Coding::angle ? turn : HUGE_VAL);
  if (coding == Coding::color) high = 1;
  if (coding == Coding::cell) high = words.last_cell();
  codec.kind = CodecKind::fixed;
  codec.low = is_double ? low : static_cast<float>(low);
  codec.high = is_double ? high : static_cast<float>(high);
  codec.turn = words.rule.setting.is_set("normalize") ? turn : 0;

  bound.max_error = std::min(words.real("max_error", HUGE_VAL), words.real("step", HUGE_VAL) / 2);
  if (std::isfinite(bound.max_error)) return;
  // A grid that is anchored at zero may have to spare one code.
  double step = coding == Coding::color ? 1.0 / 255 : 1;
  if (words.find("bits")) step = (high - low) / std::max(1.0, std::exp2(words.real("bits", 0)) - 2);
  bound.max_error = step / 2 + std::max(-low, high) * (is_double ? 0x1p-52 : 0x1p-24);
}

MinifloatFormat stated_format(const Words& words) {
  if (words.rule.coding == Coding::half) return {true, 5, 10, 15, true, true};
  if (words.rule.coding == Coding::relative) return {true, 8, 23, 127, true, true};
  const auto exponent_bits = static_cast<unsigned>(words.real("exponent_bits", 0));
  const bool reserves_both = !words.find("reserved") || words.says("reserved", "both");
  return {!words.find("sign") || words.rule.setting.is_set("sign"),
          exponent_bits,
          static_cast<unsigned>(words.real("mantissa_bits", 0)),
          static_cast<int>(words.real("bias", (1 << (exponent_bits - 1)) - 1)),
          reserves_both || words.says("reserved", "zero"),
          reserves_both || words.says("reserved", "infinity")};
}

}  // namespace

const Rule* StatedRules::Source::naming(const FieldType& field) const {
  if (field.containing_type()->options().map_entry())
    return field.containing_type()->map_value() == &field ? holder : nullptr;
  if (table == nullptr) return nullptr;
  const auto found = table->fields.find(&field);
  return found != table->fields.end() ? found->second.get() : nullptr;
}

StatedRules::StatedRules(const Profile& profile, const MessageType& message) : profile_(&profile) {
  if (const FieldRules* own = profile.rules_for(message))
    sources_.push_back({message.full_name(), own});
}

StatedRules StatedRules::within(const FieldType& field, const MessageType& message) const {
  StatedRules inner(*profile_, message);
  auto place = inner.sources_.begin();
  std::vector<const Rule*> outer;
  const auto is_named = [&](const Rule* rule) {
    return std::ranges::any_of(sources_,
                               [&](const Source& each) { return each.naming(field) == rule; });
  };
  for (const Source& source : sources_) {
    const auto follow = [&](const Rule* rule, std::vector<const Rule*> above) {
      if (rule != nullptr) above.insert(above.begin(), rule);
      if (above.empty()) return;
      place = 1 + inner.sources_.insert(
                      place, {source.name + "." + name_of(field),
                              rule != nullptr ? &rule->beneath : nullptr, rule, std::move(above)});
    };
    // In a recursive type, a rule that is in force and meets itself starts afresh.
    const Rule* holder = source.naming(field);
    std::vector<const Rule*> above;
    for (const Rule* rule : source.above) {
      const bool is_in_force = rule->coding != Coding::unstated && !rule->is_joint() &&
                               std::ranges::none_of(outer, [&](const Rule* each) {
                                 return reaches_all_of(each->coding, rule->coding);
                               });
      if (is_in_force) outer.push_back(rule);
      if (is_in_force && is_named(rule)) {
        follow(std::exchange(holder, rule), std::exchange(above, {}));
      } else {
        above.push_back(rule);
      }
    }
    follow(holder, std::move(above));
  }
  return inner;
}

StatedRules::Found StatedRules::for_number(const FieldType& field) const {
  for (const Source& source : sources_) {
    const auto name = [&] { return source.name + "." + name_of(field); };
    const Rule* const named = source.naming(field);
    if (named != nullptr && named->coding != Coding::unstated) return {named, name()};
    if (source.table != nullptr && !field.containing_type()->options().map_entry()) {
      for (const auto& group : source.table->groups) {
        if (group->has_part(field)) return {group.get(), source.name + "." + group->setting.key()};
      }
      if (source.holder != nullptr && source.holder->has_part(field))
        return {source.holder, source.name};
    }
    for (const Rule* rule : source.above) {
      if (!rule->is_joint() && reaches(rule->coding, field)) return {rule, name()};
    }
  }
  return {};
}

const Rule* StatedRules::for_envelope(const FieldType& field) const {
  const bool is_any = field.full_name() == "google.protobuf.Any.value";
  for (const Source& source : sources_) {
    const Rule* const rule = is_any ? source.holder : source.naming(field);
    if (rule != nullptr && rule->setting.has("types")) return rule;
  }
  return nullptr;
}

BoundCodec stated_bound(const Rule& rule, const FieldType& field, std::size_t part) {
  const Words words{rule, part};
  BoundCodec bound;
  bound.codec.clamp = rule.setting.is_set("clamp");
  if (rule.coding <= Coding::exact || rule.coding == Coding::pair) return bound;
  if (rule.coding == Coding::constant) {
    bound.codec.kind = CodecKind::constant;
  } else if (is_quaternion(rule.coding)) {
    bound.codec.kind = CodecKind::smallest_three;
    // For a count of bits, the manual promises what `compile` prints.
    bound.max_error =
        words.real("max_angle", design_quaternion(rule, ValueType::f32).codec.max_error());
  } else if (!is_real(field)) {
    state_integer(words, field, bound);
  } else if (rule.coding == Coding::half || rule.coding == Coding::custom_float ||
             rule.coding == Coding::relative) {
    bound.codec.kind = CodecKind::minifloat;
    bound.codec.format = stated_format(words);
    bound.codec.bound = words.real("max_relative_error", 0);
  } else {
    state_fixed(words, field, bound);
  }
  return bound;
}

}  // namespace tightwire
