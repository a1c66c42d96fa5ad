#pragma once

#include <google/protobuf/dynamic_message.h>

#include <map>

#include "codec/simulate/reflected_numbers.hpp"
#include "codec/simulate/stated_rules.hpp"

namespace tightwire {

/// Judges deliveries by libprotobuf and the profile's own words. It never sees the plan, so it
/// shares no parsing with the codec and no choice of rule with the compiler.
class Fidelity {
 public:
  /// For whole messages of one type.
  Fidelity(const Profile& profile, const MessageType& message)
      : profile_(profile), root_(message) {}

  /// Empty if `got` is `sent` but for lossy fields within their bounds. Otherwise what is wrong.
  [[nodiscard]] std::string compare(Bytes sent, Bytes got);

  ErrorLog errors;

 private:
  using Message = google::protobuf::Message;

  void compare(const MessageType& type, Bytes sent, Bytes got, const StatedRules& rules);

  /// Each of these puts the sent values back into `got`, where they have passed.
  void undo_loss(const Message& sent, Message& got, const StatedRules& rules);
  void undo_nested(const Message& sent, Message& got, const FieldType& field,
                   const StatedRules& rules);
  void undo_envelope(const Message& sent, Message& got, const FieldType& field,
                     const StatedRules& rules);
  void undo_list(const Message& sent, Message& got, const FieldType& field,
                 const StatedRules::Found& found);
  void undo_numbers(const Message& sent, Message& got, const StatedRules::Found& found,
                    std::size_t place, std::span<const Element> parts);

  const Profile& profile_;
  const MessageType& root_;
  google::protobuf::DynamicMessageFactory factory_;
  std::map<std::tuple<const Rule*, const FieldType*, std::size_t, std::string>, BoundCodec> bounds_;
  std::string fault_;
};

}  // namespace tightwire
