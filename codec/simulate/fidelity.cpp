#include "codec/simulate/fidelity.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codec/compile/build/message_compiler.hpp"

namespace tightwire {
namespace {

using google::protobuf::Message;

/// The type that a message says its envelope holds, or null if the rule does not list it.
const MessageType* enclosed_type(const Message& message, const Setting& rule,
                                 const Schema& schema) {
  const std::optional<Setting> from = rule.find("type_from");
  const FieldType& selector =
      field_named(*message.GetDescriptor(), from ? from->text() : "type_url", {});
  const auto is_chosen = [&](const Setting& each) {
    if (is_text(selector)) {
      const std::string name = message.GetReflection()->GetString(message, &selector);
      return from ? name == each.key() : name.substr(name.rfind('/') + 1) == each.text();
    }
    return number_of(message, {&selector, -1}).value ==
           static_cast<std::int64_t>(read_case_number(each, selector.enum_type()));
  };
  const Setting types = rule.need("types", "");
  for (const Setting& each : from ? types.entries() : types.items()) {
    if (is_chosen(each)) return &schema.message(each.text(), {});
  }
  return nullptr;
}

/// Map entries are compared in the order of the wire, as a list.
std::string canonical_form(const Message& message) {
  std::string form;
  const auto* reflection = message.GetReflection();
  std::vector<const FieldType*> fields;
  reflection->ListFields(message, &fields);
  const std::unique_ptr<Message> rest(message.New());
  rest->CopyFrom(message);
  for (const FieldType* field : fields) {
    if (field->message_type() == nullptr) continue;
    const int count = field->is_repeated() ? reflection->FieldSize(message, field) : 1;
    std::vector<std::string> inner;
    inner.reserve(static_cast<std::size_t>(count));
    for (int i = 0; i < count; ++i) {
      inner.push_back(canonical_form(field->is_repeated()
                                         ? reflection->GetRepeatedMessage(message, field, i)
                                         : reflection->GetMessage(message, field)));
    }
    for (const std::string& each : inner)
      form += fmt::format("{}:{}:", field->number(), each.size()) + each;
    reflection->ClearField(rest.get(), field);
  }
  return form + "|" + rest->SerializePartialAsString();
}

}  // namespace

std::string Fidelity::compare(Bytes sent, Bytes got) {
  fault_.clear();
  compare(root_, sent, got, {profile_, root_});
  return fault_;
}

void Fidelity::compare(const MessageType& type, Bytes sent, Bytes got, const StatedRules& rules) {
  if (std::ranges::equal(sent, got)) return;
  const auto parse = [&](Bytes bytes) {
    std::unique_ptr<Message> message(factory_.GetPrototype(&type)->New());
    if (!message->ParsePartialFromArray(bytes.data(), static_cast<int>(bytes.size())))
      message.reset();
    return message;
  };
  const std::array messages{parse(sent), parse(got)};
  // What libprotobuf refuses, such as bad UTF-8, the game refuses too, whatever became of its
  // numbers.
  if (!messages[0] != !messages[1]) fault_ = "only one of the two parses";
  if (!messages[0] || !messages[1]) return;
  undo_loss(*messages[0], *messages[1], rules);
  if (fault_.empty() && canonical_form(*messages[0]) != canonical_form(*messages[1]))
    fault_ = "a field without a lossy rule differs";
}

void Fidelity::undo_loss(const Message& sent, Message& got, const StatedRules& rules) {
  std::map<const Rule*, std::vector<Element>> quaternions;
  for (const FieldType* field : fields_of(*sent.GetDescriptor())) {
    if (field->type() == FieldType::TYPE_MESSAGE) undo_nested(sent, got, *field, rules);
    if (field->type() == FieldType::TYPE_BYTES) undo_envelope(sent, got, *field, rules);
    if (!is_real(*field) && !is_integer(*field)) continue;
    const StatedRules::Found found = rules.for_number(*field);
    if (found.rule == nullptr) continue;
    if (field->is_repeated()) {
      undo_list(sent, got, *field, found);
    } else if (is_quaternion(found.rule->coding)) {
      std::vector<Element>& parts = quaternions[found.rule];
      parts.emplace_back(field, -1);
      if (parts.size() == 4) undo_numbers(sent, got, found, 0, parts);
    } else {
      const std::vector<std::string>& parts = found.rule->parts;
      undo_numbers(sent, got, found, std::ranges::find(parts, name_of(*field)) - parts.begin(),
                   std::array{Element{field, -1}});
    }
  }
}

void Fidelity::undo_nested(const Message& sent, Message& got, const FieldType& field,
                           const StatedRules& rules) {
  const auto* reflection = sent.GetReflection();
  const auto inner = [&] { return rules.within(field, *field.message_type()); };
  if (field.is_repeated()) {
    const int count =
        std::min(reflection->FieldSize(sent, &field), reflection->FieldSize(got, &field));
    for (int i = 0; i < count; ++i)
      undo_loss(reflection->GetRepeatedMessage(sent, &field, i),
                *reflection->MutableRepeatedMessage(&got, &field, i), inner());
  } else if (reflection->HasField(sent, &field) && reflection->HasField(got, &field)) {
    undo_loss(reflection->GetMessage(sent, &field), *reflection->MutableMessage(&got, &field),
              inner());
  }
}

void Fidelity::undo_envelope(const Message& sent, Message& got, const FieldType& field,
                             const StatedRules& rules) {
  const Rule* const rule = rules.for_envelope(field);
  const MessageType* const type =
      rule != nullptr ? enclosed_type(sent, rule->setting, profile_.schema) : nullptr;
  if (type == nullptr) return;
  const auto* reflection = sent.GetReflection();
  const std::array bytes{reflection->GetString(sent, &field), reflection->GetString(got, &field)};
  compare(*type, as_bytes(bytes[0]), as_bytes(bytes[1]), rules.within(field, *type));
  if (bytes[0] != bytes[1]) reflection->SetString(&got, &field, bytes[0]);
}

void Fidelity::undo_list(const Message& sent, Message& got, const FieldType& field,
                         const StatedRules::Found& found) {
  const auto* reflection = sent.GetReflection();
  const int count =
      std::min(reflection->FieldSize(sent, &field), reflection->FieldSize(got, &field));
  const int together = is_quaternion(found.rule->coding) ? 4 : 1;
  const std::size_t group = std::max<std::size_t>(1, found.rule->parts.size());
  for (int first = 0; first + together <= count; first += together) {
    std::vector<Element> parts;
    for (int i = first; i < first + together; ++i) parts.emplace_back(&field, i);
    undo_numbers(sent, got, found, static_cast<std::size_t>(first) % group, parts);
  }
}

void Fidelity::undo_numbers(const Message& sent, Message& got, const StatedRules::Found& found,
                            std::size_t place, std::span<const Element> parts) {
  const auto [bound, is_new] = bounds_.try_emplace({found.rule, parts[0].first, place, found.name});
  if (is_new) {
    bound->second = stated_bound(*found.rule, *parts[0].first, place);
    bound->second.name = found.name;
  }
  std::vector<Number> before;
  std::vector<Number> after;
  for (const Element& part : parts) {
    before.push_back(number_of(sent, part));
    after.push_back(number_of(got, part));
  }
  const std::string fault = errors.judge(bound->second, before, after);
  if (!fault.empty()) fault_ = fault;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (before[i].bits != after[i].bits) set_bits(got, parts[i], before[i].bits);
  }
}

}  // namespace tightwire
