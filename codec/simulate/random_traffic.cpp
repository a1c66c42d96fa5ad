#include "codec/simulate/random_traffic.hpp"

#include <google/protobuf/wire_format.h>

#include <algorithm>
#include <cmath>

#include "codec/bits/varint.hpp"
#include "codec/quantize/trigonometry.hpp"

namespace tightwire {
namespace {

using google::protobuf::internal::WireFormat;

constexpr std::size_t most_values_in_a_message = 400;
constexpr std::size_t deepest = 5;

template <class T>
std::string fixed(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

}  // namespace

double awkward_real(Choices& choices) {
  if (choices.one_in(3)) return std::bit_cast<float>(static_cast<Cell>(choices.bits(4)));
  if (choices.one_in(8)) return std::bit_cast<double>(choices.bits());
  return choices.among({0.0, -0.0, 1.0, 1.5, 0.005, 0.105, 9.995, 359.5, -90.0, 726.0, 65504.0, 1e6,
                        1e-7, 3e38, HUGE_VAL, -HUGE_VAL,
                        static_cast<double>(std::bit_cast<float>(0x7FC00001))});
}

ByteBuffer RandomTraffic::next() {
  ++tick_;
  is_faint_ = choices_.one_in(12);
  std::vector<ByteBuffer> messages(1 + choices_.below(game_.framing.most_messages()));
  for (std::size_t i = 0; i < messages.size(); ++i) {
    budget_ = most_values_in_a_message;
    const std::string bytes = message(*game_.root, i, 0);
    messages[i].assign(bytes.begin(), bytes.end());
  }
  return game_.framing.wrap(messages, tick_);
}

std::vector<ByteBuffer> RandomTraffic::next(std::size_t count) {
  std::vector<ByteBuffer> datagrams(count);
  std::ranges::generate(datagrams, [&] { return next(); });
  return datagrams;
}

std::string RandomTraffic::varint(std::uint64_t number) {
  std::array<std::uint8_t, max_varint_size> bytes{};
  std::string text(as_text({bytes.data(), write_varint(bytes.data(), number)}));
  if (is_odd_ && text.size() < 4 && choices_.one_in(150)) {
    text.back() = static_cast<char>(text.back() | 0x80);
    text += '\0';
  }
  return text;
}

std::array<double, 4> RandomTraffic::rotation(std::uint64_t place) {
  const auto turned = [&](std::uint64_t which) {
    return direction_at(static_cast<std::int64_t>(trait(place, which) % 4000 +
                                                  trait(place, which + 1) % 30 * tick_),
                        1000);
  };
  const auto [c, s] = turned(10);
  const auto [c1, s1] = turned(12);
  const auto [c2, s2] = turned(14);
  if (choices_.one_in(30))
    return choices_.among<std::array<double, 4>>(
        {{0, 0, 0, 1}, {0.5, 0.5, -0.5, 0.5}, {0, 0.7071, 0, 0.7071}, {0, 0, 0, 2}, {}});
  if (trait(place, 16) % 3 == 0) return {0, 0, s, c};
  return {s * c1, s * s1, c * c2, c * s2};
}

std::string RandomTraffic::value(const FieldType& field, std::uint64_t place,
                                 std::optional<double> real) {
  const std::uint64_t pace = std::array<std::uint64_t, 4>{0, 0, 1, 7}[trait(place, 1) % 4];
  const bool jumps = choices_.one_in(40);
  std::uint64_t integer =
      trait(place, 2) % 3 + (trait(place, 3) % 2 == 0 ? 0 : trait(place, 2) % 100 + pace * tick_);
  if ((field.cpp_type() == FieldType::CPPTYPE_UINT64 && pace == 7) || trait(place, 17) % 12 == 0)
    integer = *tokens_.insert(trait(place, 20 + choices_.below(1 + pace % 5))).first;
  if (jumps)
    integer =
        choices_.one_in(2)
            ? choices_.bits()
            : choices_.among<std::uint64_t>({~0ULL, 1ULL << 63, ~0ULL >> 1, 1ULL << 31, 127, 128});
  if (!real)
    real = jumps ? awkward_real(choices_)
                 : static_cast<double>(trait(place, 4) % 20000 + pace * tick_ * 37) /
                           (trait(place, 5) % 2 == 0 ? 100 : 19999) -
                       static_cast<double>(trait(place, 6) % 2);
  if (is_faint_) *real /= 1e6;
  switch (field.type()) {
    case FieldType::TYPE_FLOAT: return fixed(static_cast<float>(*real));
    case FieldType::TYPE_DOUBLE: return fixed(*real);
    case FieldType::TYPE_FIXED32:
    case FieldType::TYPE_SFIXED32: return fixed(static_cast<Cell>(integer));
    case FieldType::TYPE_FIXED64:
    case FieldType::TYPE_SFIXED64: return fixed(integer);
    case FieldType::TYPE_BOOL: return varint(is_odd_ && jumps ? integer : integer / 8 % 2);
    case FieldType::TYPE_ENUM:
      return varint(sign_extend(static_cast<Cell>(jumps ? integer : integer / 8 % 2)));
    case FieldType::TYPE_INT32: return varint(sign_extend(static_cast<Cell>(integer)));
    case FieldType::TYPE_UINT32: return varint(is_odd_ ? integer : static_cast<Cell>(integer));
    case FieldType::TYPE_SINT32: return varint(zigzag(sign_extend(static_cast<Cell>(integer))));
    case FieldType::TYPE_SINT64: return varint(zigzag(integer));
    case FieldType::TYPE_STRING:
    case FieldType::TYPE_BYTES: {
      std::string text = integer == 1 ? "ab" : "name " + std::to_string(integer % 7);
      if (field.name() == "type_url") text = integer % 8 == 7 ? "a/M1" : "a/Inner";
      if (jumps) text = std::string(choices_.below(200), 'x');
      return varint(text.size()) + text;
    }
    default: return varint(integer);
  }
}

void RandomTraffic::add_field(const FieldType& field, std::uint64_t place, std::size_t depth,
                              std::vector<std::string>& fields) {
  const bool is_envelope = field.name() == "payload" || field.containing_type()->name() == "Any";
  const MessageType* const held = is_envelope && field.type() == FieldType::TYPE_BYTES
                                      ? game_.root->file()->FindMessageTypeByName("Inner")
                                      : field.message_type();
  const bool is_message = held != nullptr;
  const bool is_absent =
      ((trait(place, 7) % 6 == 0) != choices_.one_in(25)) || (is_faint_ && !is_real(field));
  if (is_absent || budget_ == 0 || (is_message && depth == deepest)) return;
  std::vector<std::uint64_t> elements{place};
  if (field.is_repeated()) {
    elements.resize(trait(place, 8) % 3 == 0 ? 4 * (trait(place, 9) % 4)
                                             : trait(place, 9) % 4 + choices_.below(2));
    for (std::size_t i = 0; i < elements.size(); ++i) elements[i] = trait(place, 100 + i);
    if (is_message && elements.size() > 1 && choices_.one_in(4))
      std::swap(elements[0], elements[choices_.below(elements.size())]);
  }
  const std::array<double, 4> parts = rotation(place);
  const bool is_packed =
      field.is_packable() && field.is_packed() != (is_odd_ && choices_.one_in(30));
  const auto tag = [&](bool delimited) {
    return varint(
        static_cast<std::uint64_t>(field.number()) << 3 |
        (delimited ? 2U : static_cast<unsigned>(WireFormat::WireTypeForFieldType(field.type()))));
  };
  std::string packed;
  for (std::size_t i = 0; i < elements.size() && budget_ != 0; ++i) {
    --budget_;
    std::string body =
        is_message ? message(*held, elements[i], depth + 1)
                   : value(field, elements[i],
                           elements.size() % 4 == 0 ? std::optional(parts[i % 4]) : std::nullopt);
    if (is_message) body.insert(0, varint(body.size()));
    const bool is_left_out = !field.is_repeated() && !field.has_presence() &&
                             std::ranges::count(body, 0) == std::ssize(body);
    if (is_packed) {
      packed += body;
    } else if (!is_left_out || (is_odd_ && choices_.one_in(10))) {
      fields.push_back(tag(false) + body);
    }
  }
  if (packed.empty()) return;
  fields.push_back(tag(true));
  fields.back() += varint(packed.size()) + packed;
}

void RandomTraffic::disturb(std::vector<std::string>& fields) {
  const auto anywhere = [&] {
    return fields.begin() + static_cast<std::ptrdiff_t>(choices_.below(fields.size() + 1));
  };
  if (choices_.one_in(10)) {
    const auto place = anywhere();
    fields.insert(place, choices_.among<const char*>(
                             {"\xf8\xff\x7f\x05", "\xfd\xff\x7f!?@#", "\xfa\xff\x7f\x03xyz",
                              "\xfb\xff\x7f\x08\x01\xfc\xff\x7f", "\x0a\x01\x07"}));
  }
  if (!fields.empty() && choices_.one_in(20)) {
    const std::string again = fields[choices_.below(fields.size())];
    fields.insert(anywhere(), again);
  }
  if (!fields.empty() && choices_.one_in(20)) {
    const std::size_t first = choices_.below(fields.size());
    std::swap(fields[first], fields[choices_.below(fields.size())]);
  }
}

std::string RandomTraffic::message(const MessageType& type, std::uint64_t place,
                                   std::size_t depth) {
  std::vector<std::string> fields;
  if (type.name() == "Quaternion" && type.field_count() == 4) {
    const std::array<double, 4> parts = rotation(place);
    for (int i = 0; i < 4; ++i) {
      const FieldType& field = *type.field(i);
      const double part = parts[static_cast<std::size_t>(i)];
      if (part == 0 && (!field.has_presence() || choices_.one_in(2))) continue;
      fields.push_back(varint(WireFormat::MakeTag(&field)));
      fields.back() += value(field, place, part);
    }
  } else {
    for (const FieldType* field : fields_of(type)) {
      const auto* const oneof = field->real_containing_oneof();
      const bool is_chosen = oneof == nullptr ||
                             (tick_ / 3 + place) % static_cast<std::size_t>(oneof->field_count()) ==
                                 static_cast<std::size_t>(field->index_in_oneof());
      if (is_chosen || (is_odd_ && choices_.one_in(20)))
        add_field(*field, trait(place, 1000 + static_cast<std::uint64_t>(field->number())), depth,
                  fields);
    }
  }
  if (is_odd_) disturb(fields);
  std::string bytes;
  for (const std::string& field : fields) bytes += field;
  return bytes;
}

}  // namespace tightwire
