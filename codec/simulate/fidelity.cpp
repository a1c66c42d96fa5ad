#include "codec/simulate/fidelity.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tightwire {
namespace {

using google::protobuf::Message;
using Element = std::pair<const FieldType*, int>;  ///< A field, and an element's index or -1.

/// Calls `visit(get, get_repeated, set, set_repeated)` with the accessors for a numeric field.
auto with_accessors(const FieldType& type, auto visit) {
  using R = google::protobuf::Reflection;
  switch (type.cpp_type()) {
    case FieldType::CPPTYPE_FLOAT:
      return visit(&R::GetFloat, &R::GetRepeatedFloat, &R::SetFloat, &R::SetRepeatedFloat);
    case FieldType::CPPTYPE_DOUBLE:
      return visit(&R::GetDouble, &R::GetRepeatedDouble, &R::SetDouble, &R::SetRepeatedDouble);
    case FieldType::CPPTYPE_INT32:
      return visit(&R::GetInt32, &R::GetRepeatedInt32, &R::SetInt32, &R::SetRepeatedInt32);
    case FieldType::CPPTYPE_INT64:
      return visit(&R::GetInt64, &R::GetRepeatedInt64, &R::SetInt64, &R::SetRepeatedInt64);
    case FieldType::CPPTYPE_UINT32:
      return visit(&R::GetUInt32, &R::GetRepeatedUInt32, &R::SetUInt32, &R::SetRepeatedUInt32);
    case FieldType::CPPTYPE_UINT64:
      return visit(&R::GetUInt64, &R::GetRepeatedUInt64, &R::SetUInt64, &R::SetRepeatedUInt64);
    case FieldType::CPPTYPE_BOOL:
      return visit(&R::GetBool, &R::GetRepeatedBool, &R::SetBool, &R::SetRepeatedBool);
    default:
      return visit(&R::GetEnumValue, &R::GetRepeatedEnumValue, &R::SetEnumValue,
                   &R::SetRepeatedEnumValue);
  }
}

Number number_of(const Message& message, Element part) {
  return with_accessors(
      *part.first, [&](auto get, auto get_repeated, auto /*set*/, auto /*set_repeated*/) {
        const auto* reflection = message.GetReflection();
        const auto value = part.second < 0
                               ? (reflection->*get)(message, part.first)
                               : (reflection->*get_repeated)(message, part.first, part.second);
        Number number{static_cast<long double>(value), 0};
        std::memcpy(&number.bits, &value, sizeof value);
        return number;
      });
}

void copy_number(const Message& from, Message& to, Element part) {
  with_accessors(*part.first, [&](auto get, auto get_repeated, auto set, auto set_repeated) {
    const auto* reflection = from.GetReflection();
    if (part.second < 0) {
      (reflection->*set)(&to, part.first, (reflection->*get)(from, part.first));
    } else {
      (reflection->*set_repeated)(&to, part.first, part.second,
                                  (reflection->*get_repeated)(from, part.first, part.second));
    }
  });
}

/// The codec that makes a column's value lossy, if any does.
const BoundCodec* codec_of(const Node& node, const Field& field) {
  if (field.kind > FieldKind::fixed64) return nullptr;
  for (const BoundCodec& bound : node.codecs) {
    if (bound.codec.kind != CodecKind::common &&
        field.column - bound.value_column < bound.codec.value_cells)
      return &bound;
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

Fidelity::Fidelity(const Plan& plan, const MessageType& message)
    : plan_(plan),
      root_(*std::ranges::find(plan.nodes, message.full_name(), &Node::name)),
      sent_(factory_.GetPrototype(&message)->New()),
      got_(sent_->New()) {}

std::string Fidelity::compare(Bytes sent, Bytes got) {
  if (std::ranges::equal(sent, got)) return "";
  // What libprotobuf refuses, such as bad UTF-8, the game refuses too, whatever became of its
  // numbers.
  const bool is_valid = sent_->ParsePartialFromArray(sent.data(), static_cast<int>(sent.size()));
  if (is_valid != got_->ParsePartialFromArray(got.data(), static_cast<int>(got.size())))
    return "only one of the two parses";
  if (!is_valid) return "";
  fault_.clear();
  undo_loss(*sent_, *got_, {&root_, root_.fields.data()});
  if (fault_.empty() && canonical_form(*sent_) != canonical_form(*got_))
    fault_ = "a field without a lossy rule differs";
  return fault_;
}

void Fidelity::undo_loss(const Message& sent, Message& got, Place place) {
  const MessageType& message = *sent.GetDescriptor();
  std::map<const BoundCodec*, std::map<std::uint32_t, Element>> parts;
  for (const Field* field = place.fields; field->kind != FieldKind::end; ++field) {
    const auto number = static_cast<int>(field->tag >> 3);
    const FieldType* type = message.FindFieldByNumber(number);
    if (type == nullptr) type = message.file()->pool()->FindExtensionByNumber(&message, number);
    if (field->kind == FieldKind::inlined) {
      undo_nested(sent, got, *type, {place.node, &place.node->fields[field->nested]});
    } else if (field->kind > FieldKind::inlined && field->kind != FieldKind::embedded) {
      const Node& child = plan_.nodes[place.node->children[field->child].node];
      undo_nested(sent, got, *type, {&child, child.fields.data()});
    } else if (const BoundCodec* bound = codec_of(*place.node, *field)) {
      parts[bound][field->column] = {type, -1};
    }
  }
  for (const auto& [bound, by_column] : parts) undo_numbers(sent, got, *bound, by_column);
}

void Fidelity::undo_nested(const Message& sent, Message& got, const FieldType& type, Place place) {
  const auto* reflection = sent.GetReflection();
  if (!type.is_repeated()) {
    if (reflection->HasField(sent, &type) && reflection->HasField(got, &type)) {
      undo_loss(reflection->GetMessage(sent, &type), *reflection->MutableMessage(&got, &type),
                place);
    }
    return;
  }
  const int count = std::min(reflection->FieldSize(sent, &type), reflection->FieldSize(got, &type));
  if (type.message_type() != nullptr) {
    for (int i = 0; i < count; ++i)
      undo_loss(reflection->GetRepeatedMessage(sent, &type, i),
                *reflection->MutableRepeatedMessage(&got, &type, i), place);
    return;
  }
  const int group = static_cast<int>(place.fields->following);
  for (int first = 0; first + group <= count; first += group) {
    std::map<const BoundCodec*, std::map<std::uint32_t, Element>> parts;
    for (int i = 0; i < group; ++i) {
      if (const BoundCodec* bound = codec_of(*place.node, place.fields[i]))
        parts[bound][place.fields[i].column] = {&type, first + i};
    }
    for (const auto& [bound, by_column] : parts) undo_numbers(sent, got, *bound, by_column);
  }
}

void Fidelity::undo_numbers(const Message& sent, Message& got, const BoundCodec& bound,
                            const std::map<std::uint32_t, Element>& parts) {
  std::vector<Number> before;
  std::vector<Number> after;
  for (const auto& [column, part] : parts) {
    before.push_back(number_of(sent, part));
    after.push_back(number_of(got, part));
  }
  const std::string fault = errors.judge(bound, before, after);
  if (!fault.empty()) fault_ = fault;
  for (const auto& [column, part] : parts) {
    if (number_of(sent, part).bits != number_of(got, part).bits) copy_number(sent, got, part);
  }
}

}  // namespace tightwire
