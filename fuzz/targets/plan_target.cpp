// A plan must be refused cleanly, or be safe to run. Changes are made field by field, by the
// plan's own schema, so that a rare field is tried as often as a common one.

#include <google/protobuf/dynamic_message.h>

#include <utility>

#include "codec/compile/build/draft.hpp"
#include "codec/simulate/random_traffic.hpp"
#include "codec/simulate/reflected_numbers.hpp"
#include "conformance/runner/script.hpp"
#include "fuzz/plan_proto_text.hpp"
#include "fuzz/targets/games.hpp"
#include "fuzz/targets/targets.hpp"
#include "tools/report/field_table.hpp"

namespace tightwire::fuzz {
namespace {

using google::protobuf::Message;
using Instances = std::vector<Message*>;

/// The generated class has no reflection.
std::unique_ptr<Message> parse_body(const std::string& body) {
  static const Schema schema({{"plan.proto", {}, plan_proto_text}}, {});
  static google::protobuf::DynamicMessageFactory factory;
  std::unique_ptr<Message> plan(
      factory.GetPrototype(&schema.message("tightwire.pb.Plan", {}))->New());
  promise(plan->ParseFromString(body), "libprotobuf cannot read a plan");
  return plan;
}

void gather(Message& message, std::map<std::string_view, Instances>& by_type) {
  by_type[message.GetDescriptor()->full_name()].push_back(&message);
  const auto& reflection = *message.GetReflection();
  std::vector<const FieldType*> present;
  reflection.ListFields(message, &present);
  for (const FieldType* field : present) {
    if (field->message_type() == nullptr) continue;
    if (!field->is_repeated()) {
      gather(*reflection.MutableMessage(&message, field), by_type);
      continue;
    }
    for (int i = 0; i < reflection.FieldSize(message, field); ++i)
      gather(*reflection.MutableRepeatedMessage(&message, field, i), by_type);
  }
}

int size_of(const Message& message, const FieldType& field) {
  return field.is_repeated() ? message.GetReflection()->FieldSize(message, &field) : 0;
}

/// Mostly a value near those in use, since an index is most harmful just past its list.
std::uint64_t other_integer(const Instances& all, const FieldType& field, std::uint64_t was,
                            Choices& choices) {
  std::uint64_t greatest = 0;
  for (const Message* each : all) {
    for (int i = field.is_repeated() ? 0 : -1; i < size_of(*each, field); ++i)
      greatest = std::max(greatest, number_of(*each, {&field, i}).bits);
  }
  switch (choices.below(5)) {
    case 0: return greatest + 1 + choices.below(2);
    case 1: return was + choices.below(7) - 3;
    case 2: return choices.below(std::min<std::uint64_t>(greatest, 1 << 16) + 3);
    case 3: return 0;
    default: return (std::uint64_t{1} << choices.below(64)) - choices.below(3);
  }
}

void change_text(Message& message, Element part, Choices& choices) {
  const auto& reflection = *message.GetReflection();
  const auto [field, index] = part;
  std::string text = index < 0 ? reflection.GetString(message, field)
                               : reflection.GetRepeatedString(message, field, index);
  if (text.empty() || choices.one_in(3)) {
    text.resize(choices.among<std::size_t>({0, text.size() + 1, 300, max_datagram_size}), 'x');
  } else {
    text[choices.below(text.size())] = static_cast<char>(choices.below(128));
  }
  if (index < 0) {
    reflection.SetString(&message, field, text);
  } else {
    reflection.SetRepeatedString(&message, field, index, text);
  }
}

/// Drops, moves or repeats elements.
void change_list(Message& message, const FieldType& field, Choices& choices) {
  const auto& reflection = *message.GetReflection();
  const int size = size_of(message, field);
  const auto any = [&] { return static_cast<int>(choices.below(size)); };
  if (size == 0 && field.message_type() != nullptr) {
    reflection.AddMessage(&message, &field);
  } else if (size == 0) {
    if (field.cpp_type() == FieldType::CPPTYPE_UINT32) reflection.AddUInt32(&message, &field, 0);
  } else if (field.message_type() != nullptr && choices.one_in(3)) {
    const Message& copied = reflection.GetRepeatedMessage(message, &field, any());
    reflection.AddMessage(&message, &field)->CopyFrom(copied);
  } else {
    reflection.SwapElements(&message, &field, any(), size - 1);
    if (choices.one_in(2)) reflection.RemoveLast(&message, &field);
  }
}

void change_a_field(Message& plan, Choices& choices) {
  std::map<std::string_view, Instances> by_type;
  gather(plan, by_type);
  std::vector<const FieldType*> fields;
  for (const auto& [name, all] : by_type)
    std::ranges::copy(fields_of(*all[0]->GetDescriptor()), std::back_inserter(fields));
  const FieldType& field = *fields[choices.below(fields.size())];
  const Instances& all = by_type[field.containing_type()->full_name()];
  Message& message = *all[choices.below(all.size())];
  const auto& reflection = *message.GetReflection();

  const int size = size_of(message, field);
  const bool is_message = field.message_type() != nullptr;
  const Element part{&field, size == 0 ? -1 : static_cast<int>(choices.below(size))};
  if (field.is_repeated() && (size == 0 || is_message || choices.one_in(4))) {
    change_list(message, field, choices);
  } else if (is_message && reflection.HasField(message, &field)) {
    reflection.ClearField(&message, &field);
  } else if (is_message) {
    reflection.MutableMessage(&message, &field);
  } else if (field.cpp_type() == FieldType::CPPTYPE_STRING) {
    change_text(message, part, choices);
  } else if (field.cpp_type() == FieldType::CPPTYPE_DOUBLE) {
    set_bits(message, part, std::bit_cast<std::uint64_t>(awkward_real(choices)));
  } else {
    set_bits(message, part, other_integer(all, field, number_of(message, part).bits, choices));
  }
}

/// Changes a few bytes of a serialized message, and mostly keeps the length of each varint.
void change_bytes(std::string& message, Choices& choices) {
  for (std::size_t changes = 1 + choices.below(4); changes > 0; --changes) {
    char& byte = message[choices.below(message.size())];
    const std::size_t kept = choices.one_in(8) ? 0 : byte & 0x80;
    byte = static_cast<char>(kept | choices.below(choices.among<std::size_t>({12, 12, 128, 256})));
  }
}

/// A plan's file with a changed body, and a checksum that holds.
std::string changed(Bytes original, Choices& choices) {
  pb::PlanFile file;
  promise(file.ParseFromArray(original.data(), static_cast<int>(original.size())),
          "libprotobuf cannot read a plan");
  if (choices.one_in(5)) {
    change_bytes(*file.mutable_body(), choices);
  } else {
    const std::unique_ptr<Message> body = parse_body(file.body());
    for (auto left = choices.among<std::size_t>({1, 1, 2, 4}); left > 0; --left)
      change_a_field(*body, choices);
    file.set_body(body->SerializeAsString());
  }
  file.set_id(Plan::id_of(as_bytes(file.body())));
  return file.SerializeAsString();
}

}  // namespace

void plan(Bytes input) {
  Choices choices(input.size(), input);
  const std::size_t index = choices.below(game_count);
  const std::string file = choices.one_in(32) ? std::string(as_text(choices.rest()))
                                              : changed(game_at(index, true).plan->file, choices);
  if (ScriptRecorder* const recorder = ScriptRecorder::current())
    recorder->start_with_plan(as_bytes(file));
  std::shared_ptr<const Plan> loaded;
  try {
    loaded = Plan::load(as_bytes(file));
  } catch (const PlanError&) {
    return;
  }
  (void)format_field_table(*loaded);
  // Such a plan may restore nonsense, so another implementation need only agree that it loads.
  Simulation::Recorder* const recorder = std::exchange(Simulation::recorder, nullptr);
  const Direction direction = both_directions[choices.below(2)];
  check_hostile_peer(loaded, direction, traffic_for(index, true, choices, 16), choices,
                     workspace());
  Simulation::recorder = recorder;
}

}  // namespace tightwire::fuzz
