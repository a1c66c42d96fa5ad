#include "codec/simulate/reflected_numbers.hpp"

namespace tightwire {
namespace {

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

}  // namespace

using google::protobuf::Message;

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

void set_bits(Message& message, Element part, std::uint64_t bits) {
  with_accessors(*part.first, [&](auto get, auto /*get_repeated*/, auto set, auto set_repeated) {
    const auto* reflection = message.GetReflection();
    using Value = decltype((reflection->*get)(message, part.first));
    if constexpr (std::is_same_v<Value, bool>) bits &= 1;
    Value value{};
    std::memcpy(&value, &bits, sizeof value);
    if (part.second < 0) {
      (reflection->*set)(&message, part.first, value);
    } else {
      (reflection->*set_repeated)(&message, part.first, part.second, value);
    }
  });
}

}  // namespace tightwire
