#pragma once

#include <deque>

#include "codec/compile/build/value_compiler.hpp"
#include "codec/compile/profile/profile.hpp"

namespace tightwire {

/// Makes the nodes for protobuf messages. A type has one node for each set of rules that it is
/// under.
class MessageCompiler {
 public:
  MessageCompiler(const Profile& profile, const Draft::Grids& grids, Draft& draft) noexcept
      : profile_(profile), grids_(grids), draft_(draft) {}

  /// The node for a whole message. It stays empty until `finish`.
  [[nodiscard]] std::uint32_t node_for(const MessageType& message) {
    return node_for(message, {profile_, message});
  }

  /// A new node that holds any bytes.
  [[nodiscard]] std::uint32_t add_opaque_node(const std::string& name);

  void finish();

  /// Those of a node and all that lies beneath it, after `finish`.
  [[nodiscard]] Effects effects_beneath(std::uint32_t node) const;

 private:
  /// A message whose fields are being added to a node.
  struct Level {
    NodeBuilder& builder;
    ValueCompiler& values;
    const MessageType& message;
    RuleScope scope;
    std::string name;
    Flag gate;
    std::size_t depth;
    std::map<const google::protobuf::OneofDescriptor*, Flag> cases{};
  };

  struct PendingNode {
    std::uint32_t index;
    const MessageType* message;
    RuleScope scope;
  };

  struct PendingKey {
    std::uint32_t node, child;
    const FieldType* field;
    std::optional<Setting> names;  ///< Without them: a map's key, or the case of a oneof.
  };

  using Fields = google::protobuf::RepeatedPtrField<pb::Field>;

  [[nodiscard]] std::uint32_t node_for(const MessageType& message, const RuleScope& scope);
  void add_fields(Level& level, Fields& fields);
  void add_joint(Level& level, const Rule& rule, const std::string& name,
                 const std::map<const FieldType*, pb::Field*>& slots);
  void add_field(Level& level, const FieldType& type, const Ruling& rules, pb::Field& field);
  void add_message(Level& level, const FieldType& type, const std::string& name, pb::Field& field);
  void add_repeated(Level& level, const FieldType& type, const std::string& name,
                    const Ruling& rules, pb::Field& field);
  void add_embedded(Level& level, const FieldType& type, const std::string& name,
                    const Setting& rule, pb::Field& field);
  [[nodiscard]] std::uint32_t add_element_node(const FieldType& type, const std::string& name,
                                               const Ruling& rules);
  [[nodiscard]] static Flag add_presence(Level& level, const FieldType& type, pb::Field& field);

  [[nodiscard]] std::size_t inlined_size(const MessageType& message, std::size_t depth);
  void resolve(const PendingKey& key);

  const Profile& profile_;
  const Draft::Grids& grids_;
  Draft& draft_;
  std::map<std::pair<const MessageType*, RuleScope>, std::uint32_t> nodes_;
  std::deque<PendingNode> pending_;
  std::vector<PendingKey> keys_;
  std::map<std::pair<const MessageType*, std::size_t>, std::size_t> sizes_;
  std::map<std::uint32_t, Effects> effects_;
  std::uint32_t current_ = 0;
};

/// A key of a `types` or `cases` table: a number, or a name of `names` if there is such an enum.
[[nodiscard]] std::uint64_t read_case_number(const Setting& entry,
                                             const google::protobuf::EnumDescriptor* names);

}  // namespace tightwire
