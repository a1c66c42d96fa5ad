#include "codec/compile/profile/rule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

namespace tightwire {
namespace {

using Names = std::vector<std::string>;

struct CodingKeys {
  std::string name;
  Names keys;
};

/// In the order of `Coding`.
const std::vector<CodingKeys>& codings() {
  static const std::vector<CodingKeys> all{
      {"", {}},
      {"exact", {}},
      {"integer", {"min", "max", "step", "max_error", "clamp"}},
      {"fixed", {"min", "max", "step", "max_error", "bits", "clamp"}},
      {"constant", {"value", "clamp"}},
      {"color", {"bits", "clamp"}},
      {"angle", {"unit", "step", "max_error", "bits", "min", "max", "normalize"}},
      {"half", {"clamp"}},
      {"float", {"sign", "exponent_bits", "mantissa_bits", "bias", "reserved", "clamp"}},
      {"pair", {}},
      {"cell", {"sizes", "min", "step", "clamp"}},
      {"quaternion", {"max_angle", "bits"}},
      {"quaternion_drop_w", {"max_angle", "bits"}},
      {"quaternion_euler", {"max_angle", "bits"}},
      {"quaternion_axis", {"max_angle", "bits", "axis"}},
      {"", {"min", "max", "step", "max_error", "bits", "clamp"}},
      {"", {"max_relative_error", "min", "max"}},
  };
  return all;
}

const Names general_keys{"codec",      "parts",      "common",    "key",  "stream",
                         "max_length", "dictionary", "type_from", "types"};

Coding read_coding(const Setting& rule) {
  const auto is_given = [&](const char* key) { return rule.has(key); };
  if (is_given("codec")) {
    const Setting codec = rule.need("codec", "");
    if (codec.text() == "colour") return Coding::color;
    Names names;
    for (const CodingKeys& each : codings()) {
      if (!each.name.empty()) names.push_back(each.name);
    }
    return static_cast<Coding>(codec.one_of(names) + 1);
  }
  if (is_given("max_angle")) return Coding::quaternion;
  if (is_given("max_relative_error")) return Coding::relative;
  return std::ranges::any_of(std::array{"min", "max", "step", "max_error", "bits"}, is_given)
             ? Coding::range
             : Coding::unstated;
}

/// A table within a rule is for an inner field, whatever its name, but for the `types` of bytes.
std::vector<Setting> inner_rules(const Setting& rule, const FieldType* field) {
  const bool is_message = field != nullptr && field->message_type() != nullptr;
  std::vector<Setting> entries = rule.entries();
  std::erase_if(entries, [&](const Setting& entry) {
    return !entry.is_table() || (entry.key() == "types" && !is_message);
  });
  return entries;
}

void check_keys(const Rule& rule) {
  Names all = general_keys;
  for (const CodingKeys& each : codings())
    all.insert(all.end(), each.keys.begin(), each.keys.end());
  const Names& own = codings()[static_cast<std::size_t>(rule.coding)].keys;
  for (const Setting& entry : rule.setting.entries()) {
    const std::string& key = entry.key();
    if (std::ranges::count(general_keys, key) + std::ranges::count(own, key) != 0) continue;
    if (std::ranges::count(all, key) == 0)
      entry.fail(fmt::format("a rule has no key {}{}", quote(key), suggest(key, all)));
    entry.fail(own.empty()
                   ? fmt::format("{} needs a codec that takes it; add one or remove it", quote(key))
                   : fmt::format("{} does not go with this codec, which takes {}", quote(key),
                                 fmt::join(own, ", ")));
  }
}

bool is_number(const FieldType& field) noexcept { return is_real(field) || is_integer(field); }

bool suits(Coding coding, const FieldType& field) noexcept {
  switch (coding) {
    case Coding::unstated:
    case Coding::exact: return true;
    case Coding::integer:
    case Coding::pair: return is_integer(field);
    case Coding::range:
    case Coding::fixed:
    case Coding::constant:
    case Coding::cell: return is_number(field);
    default: return is_real(field);
  }
}

void check_suits(const Rule& rule, const FieldType& field) {
  if (suits(rule.coding, field)) return;
  const bool for_integers = rule.coding == Coding::integer || rule.coding == Coding::pair;
  rule.setting.fail(fmt::format(
      "this rule is for {} fields, and {} is {}; remove it or move it to such a field",
      for_integers ? "integer" : "float or double", field.full_name(), field.type_name()));
}

bool reaches_any(Coding coding, const MessageType& message) {
  std::set<const MessageType*> seen{&message};
  for (std::vector<const MessageType*> pending{&message}; !pending.empty();) {
    const MessageType& next = *pending.back();
    pending.pop_back();
    for (const FieldType* field : fields_of(next)) {
      if (reaches(coding, *field)) return true;
      if (field->type() == FieldType::TYPE_MESSAGE && seen.insert(field->message_type()).second)
        pending.push_back(field->message_type());
    }
  }
  return false;
}

/// How many parts the rule itself calls for, or 0 if it leaves that open.
std::size_t part_count(const Rule& rule) {
  if (is_quaternion(rule.coding)) return 4;
  if (rule.coding == Coding::pair) return 2;
  if (rule.coding == Coding::cell)
    return rule.setting.need("sizes", "give the number of cells along each axis").items().size();
  const std::optional<Setting> common = rule.setting.find("common");
  return common && common->is_array() ? common->items().size() : 0;
}

/// `message` holds the parts, or is null when they are a repeated field's elements.
void read_parts(Rule& rule, const MessageType* message) {
  constexpr std::size_t most_parts = 8;
  const std::size_t count = part_count(rule);
  const std::optional<Setting> given = rule.setting.find("parts");
  if (given) {
    for (const Setting& part : given->items()) rule.parts.push_back(part.text());
  } else if (is_quaternion(rule.coding)) {
    rule.parts = {"x", "y", "z", "w"};
  } else if (message == nullptr) {
    for (std::size_t i = 0; i < count; ++i) rule.parts.push_back(std::to_string(i));
  } else if (count != 0) {
    for (const FieldType* field : fields_of(*message)) rule.parts.push_back(name_of(*field));
  }
  const Setting& at = given ? *given : rule.setting;
  if (count != 0 && rule.parts.size() != count) {
    at.fail(fmt::format("this rule takes {} parts, and has {}; list them with parts = [...]", count,
                        rule.parts.size()));
  }
  if (rule.parts.size() > most_parts || (given && rule.parts.empty()))
    at.fail("a rule takes 1 to 8 parts");
  const std::set<std::string> distinct(rule.parts.begin(), rule.parts.end());
  if (distinct.size() != rule.parts.size()) at.fail("a part is listed twice");
  if (message == nullptr) {
    if (is_quaternion(rule.coding) && distinct != std::set<std::string>{"x", "y", "z", "w"}) {
      at.fail(R"(on a repeated field, parts gives the order of "x", "y", "z" and "w")");
    }
    return;
  }
  for (const std::string& part : rule.parts) {
    if (!given && message->FindFieldByName(part) == nullptr) {
      at.fail(fmt::format("{} has no field {}; name its x, y, z and w with parts = [...]",
                          message->full_name(), quote(part)));
    }
    const FieldType& field = field_named(*message, part, at.where());
    if (!is_number(field) || field.is_repeated())
      at.fail(fmt::format("the part {} must be a single number", quote(part)));
    check_suits(rule, field);
    const bool only_for_common = !given && rule.coding > Coding::exact &&
                                 rule.coding != Coding::cell && rule.coding != Coding::pair;
    if (only_for_common && !reaches(rule.coding, field)) {
      at.fail(
          fmt::format("a list for \"common\" would put {} under this rule too; list the fields "
                      "that it is for with parts = [...]",
                      quote(part)));
    }
  }
}

void check_structure_keys(const Rule& rule, const FieldType* field) {
  const auto allow_if = [&](const char* key, bool suits, const char* fields) {
    const std::optional<Setting> found = rule.setting.find(key);
    if (found && !suits)
      found->fail(fmt::format("{} is only for {}; remove it here", quote(key), fields));
  };
  const bool exists = field != nullptr;
  const bool is_message = exists && field->type() == FieldType::TYPE_MESSAGE;
  const MessageType* const held = exists ? subject_of(*field).message_type() : nullptr;
  const bool is_envelope = held != nullptr ? held->full_name() == "google.protobuf.Any"
                                           : exists && field->type() == FieldType::TYPE_BYTES &&
                                                 !field->is_repeated() &&
                                                 field->full_name() != "google.protobuf.Any.value";
  allow_if("key", is_message && field->is_repeated(), "repeated message fields");
  allow_if("stream", exists && !field->is_repeated(), "fields that are not repeated");
  allow_if("max_length", exists && (field->is_repeated() || is_text(*field)),
           "strings, bytes and repeated fields");
  allow_if("dictionary", exists && (is_text(subject_of(*field)) || is_integer(subject_of(*field))),
           "strings, bytes and integers");
  for (const char* key : {"common", "max_length", "dictionary"})
    allow_if(key, !rule.setting.has("type_from"), "fields without types");
  allow_if("types", is_envelope, "bytes fields, and fields that hold an Any");
  allow_if("type_from", is_envelope && !is_message && rule.setting.has("types"),
           "bytes fields that have types");
}

/// `holder` is the rule that the table stands in, or null.
void check_one_rule_each(const FieldRules& rules, const MessageType& message, const Rule* holder) {
  std::set<const FieldType*> grouped;
  const auto check = [&](const Rule& joint) {
    for (const std::string& part : joint.parts) {
      const FieldType& field = field_named(message, part, joint.setting.where());
      if (rules.fields.contains(&field) || !grouped.insert(&field).second)
        joint.setting.fail(fmt::format(
            "{} is a part of this rule, and has another too; keep one of them", quote(part)));
    }
  };
  if (holder != nullptr) check(*holder);
  for (const auto& group : rules.groups) check(*group);
}

void add_rule(FieldRules& rules, const MessageType& message, const Setting& setting);

/// `field` is null for a group of `owner`'s fields.
void read_rule(Rule& rule, const MessageType& owner, const FieldType* field) {
  const std::vector<Setting> inner = inner_rules(rule.setting, field);
  rule.setting = rule.setting.without(inner);
  rule.coding = read_coding(rule.setting);
  check_keys(rule);
  check_structure_keys(rule, field);
  if (field != nullptr && field->type() == FieldType::TYPE_GROUP)
    rule.setting.fail("a group always travels exactly; remove this rule");
  const FieldType* const subject = field != nullptr ? &subject_of(*field) : nullptr;
  const MessageType* const message = subject != nullptr ? subject->message_type() : &owner;
  if (message == nullptr) check_suits(rule, *subject);
  if (message != nullptr || (subject->is_repeated() && is_number(*subject))) {
    read_parts(rule, message);
  } else if (part_count(rule) != 0 || rule.setting.has("parts")) {
    rule.setting.fail(
        fmt::format("this rule takes several numbers, and {} is not a message or a list of them; "
                    "give a group of fields a new name, and list them with parts = [...]",
                    subject->full_name()));
  }
  const bool is_for_numbers = rule.coding > Coding::exact || rule.setting.has("common");
  if (message != nullptr && !rule.is_joint() && is_for_numbers &&
      !reaches_any(rule.reach(), *message)) {
    rule.setting.fail(fmt::format(
        "{} has no {} field beneath it for this rule; put it on each field that it is for",
        message->full_name(), rule.coding == Coding::integer ? "integer" : "float or double"));
  }
  for (const Setting& entry : inner) {
    if (subject == nullptr || message == nullptr)
      entry.fail(fmt::format("{} is not a field of this one", quote(entry.key())));
    add_rule(rule.beneath, *message, entry);
  }
  if (message != nullptr) check_one_rule_each(rule.beneath, *message, &rule);
}

void add_rule(FieldRules& rules, const MessageType& message, const Setting& setting) {
  const std::string& name = setting.key();
  const std::vector<const FieldType*> fields = fields_of(message);
  const bool is_field =
      std::ranges::any_of(fields, [&](const FieldType* field) { return name_of(*field) == name; });
  if (!is_field && name.find('.') != std::string::npos &&
      message.FindFieldByName(name.substr(0, name.find('.'))) != nullptr) {
    setting.fail(fmt::format(
        "put a rule for an inner field within the outer one's, as in {} = {{ {} = {{ ... }} }}",
        name.substr(0, name.find('.')), name.substr(name.find('.') + 1)));
  }
  auto rule = std::make_unique<Rule>(setting);
  if (!is_field && setting.is_table() && setting.has("parts")) {
    read_rule(*rule, message, nullptr);
    rules.groups.push_back(std::move(rule));
    return;
  }
  const FieldType& field = field_named(message, name, setting.where());
  read_rule(*rule, message, &field);
  rules.fields[&field] = std::move(rule);
}

}  // namespace

bool Rule::has_part(const FieldType& field) const {
  return std::ranges::count(parts, name_of(field)) != 0;
}

FieldRules read_field_rules(const Setting& table, const MessageType& message) {
  FieldRules rules;
  for (const Setting& entry : table.entries()) add_rule(rules, message, entry);
  check_one_rule_each(rules, message, nullptr);
  return rules;
}

bool is_real(const FieldType& field) noexcept {
  return field.type() == FieldType::TYPE_FLOAT || field.type() == FieldType::TYPE_DOUBLE;
}

bool is_text(const FieldType& field) noexcept {
  return field.cpp_type() == FieldType::CPPTYPE_STRING;
}

bool is_integer(const FieldType& field) noexcept {
  return !is_real(field) && !is_text(field) && field.cpp_type() != FieldType::CPPTYPE_MESSAGE;
}

const FieldType& subject_of(const FieldType& field) noexcept {
  return field.is_map() ? *field.message_type()->map_value() : field;
}

bool reaches(Coding coding, const FieldType& field) noexcept {
  if (coding == Coding::unstated) return false;
  if (coding != Coding::integer)
    return is_real(field) || (coding == Coding::exact && is_integer(field));
  const bool is_map_key = field.containing_type()->map_key() == &field;
  return is_integer(field) && !is_map_key && field.type() != FieldType::TYPE_BOOL &&
         field.type() != FieldType::TYPE_ENUM;
}

}  // namespace tightwire
