#pragma once

#include <google/protobuf/dynamic_message.h>

#include "codec/bits/bytes.hpp"
#include "codec/compile/profile/schema.hpp"

namespace tightwire {

using Message = google::protobuf::Message;
using MessageTypes = std::vector<const MessageType*>;

/// Parses bytes as any message of a schema, which must outlive it.
class MessageReader {
 public:
  /// Null if the bytes are not such a message.
  [[nodiscard]] std::unique_ptr<Message> parse(const MessageType& type, Bytes bytes);

  /// How well the type explains the bytes: the fields that it knows, less those that it does not.
  /// 0 if it does not fit.
  [[nodiscard]] std::size_t score(const MessageType& type, Bytes bytes);

 private:
  google::protobuf::DynamicMessageFactory factory_;
};

/// Whether the bytes could be a message of some type.
[[nodiscard]] bool is_protobuf(Bytes bytes);

/// The messages that a field holds: none if it is not set, or is of another type.
[[nodiscard]] std::vector<const Message*> messages_in(const Message& message,
                                                      const FieldType& field);

/// These types, and then all that they hold at any depth.
[[nodiscard]] MessageTypes reachable_from(MessageTypes types);

/// Those of the types that none of the others holds, or all if each is held.
[[nodiscard]] MessageTypes outermost_of(const MessageTypes& types);

}  // namespace tightwire
