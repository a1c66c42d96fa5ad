#include "tools/init/message_reader.hpp"

#include <google/protobuf/unknown_field_set.h>

#include <set>

namespace tightwire {
namespace {

struct FieldCount {
  void add(const Message& message) {
    unknown += message.GetReflection()->GetUnknownFields(message).field_count();
    std::vector<const FieldType*> fields;
    message.GetReflection()->ListFields(message, &fields);
    known += fields.size();
    for (const FieldType* field : fields) {
      for (const Message* inner : messages_in(message, *field)) add(*inner);
    }
  }

  std::size_t known = 0;
  std::size_t unknown = 0;
};

}  // namespace

std::unique_ptr<Message> MessageReader::parse(const MessageType& type, Bytes bytes) {
  std::unique_ptr<Message> message(factory_.GetPrototype(&type)->New());
  if (!message->ParsePartialFromArray(bytes.data(), static_cast<int>(bytes.size()))) return nullptr;
  return message;
}

std::size_t MessageReader::score(const MessageType& type, Bytes bytes) {
  const std::unique_ptr<Message> message = parse(type, bytes);
  if (!message || !message->IsInitialized()) return 0;
  FieldCount count;
  count.add(*message);
  // A few unknown fields may only mean that the schema is older than the game.
  return count.known >= 3 * count.unknown ? count.known - count.unknown : 0;
}

bool is_protobuf(Bytes bytes) {
  return google::protobuf::UnknownFieldSet().ParseFromArray(bytes.data(),
                                                            static_cast<int>(bytes.size()));
}

std::vector<const Message*> messages_in(const Message& message, const FieldType& field) {
  std::vector<const Message*> all;
  if (field.message_type() == nullptr) return all;
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  if (field.is_repeated()) {
    for (int i = 0; i < reflection.FieldSize(message, &field); ++i)
      all.push_back(&reflection.GetRepeatedMessage(message, &field, i));
  } else if (reflection.HasField(message, &field)) {
    all.push_back(&reflection.GetMessage(message, &field));
  }
  return all;
}

MessageTypes reachable_from(MessageTypes types) {
  std::set<const MessageType*> seen;
  std::erase_if(types, [&](const MessageType* type) { return !seen.insert(type).second; });
  for (std::size_t i = 0; i < types.size(); ++i) {
    for (const FieldType* field : fields_of(*types[i])) {
      if (field->type() == FieldType::TYPE_MESSAGE && seen.insert(field->message_type()).second)
        types.push_back(field->message_type());
    }
  }
  return types;
}

MessageTypes outermost_of(const MessageTypes& types) {
  std::set<const MessageType*> held;
  for (const MessageType* type : types) {
    const MessageTypes inner = reachable_from({type});
    held.insert(inner.begin() + 1, inner.end());
  }
  MessageTypes outermost = types;
  std::erase_if(outermost, [&](const MessageType* type) { return held.contains(type); });
  return outermost.empty() ? types : outermost;
}

}  // namespace tightwire
