#pragma once

#include <google/protobuf/dynamic_message.h>

#include <map>

#include "codec/compile/profile/schema.hpp"
#include "codec/simulate/error_log.hpp"

namespace tightwire {

/// Judges deliveries with libprotobuf, so it shares no parsing with the codec.
class Fidelity {
 public:
  /// For whole messages of one type. The plan says which fields are lossy, and by how much.
  Fidelity(const Plan& plan, const MessageType& message);

  /// Empty if `got` is `sent` but for lossy fields within their bounds. Otherwise what is wrong.
  [[nodiscard]] std::string compare(Bytes sent, Bytes got);

  ErrorLog errors;

 private:
  using Message = google::protobuf::Message;

  /// The fields of a message within a node.
  struct Place {
    const Node* node;
    const Field* fields;
  };

  void undo_loss(const Message& sent, Message& got, Place place);
  void undo_nested(const Message& sent, Message& got, const FieldType& type, Place place);
  void undo_numbers(const Message& sent, Message& got, const BoundCodec& bound,
                    const std::map<std::uint32_t, std::pair<const FieldType*, int>>& parts);

  const Plan& plan_;
  const Node& root_;
  google::protobuf::DynamicMessageFactory factory_;
  std::unique_ptr<Message> sent_, got_;
  std::string fault_;
};

}  // namespace tightwire
