#pragma once

#include "codec/compile/profile/profile.hpp"

namespace tightwire {

/// What all the rules together say of one field. Any rule may be null.
struct Ruling {
  /// A key such as `max_length`, from the outermost rule that gives it for this very field.
  [[nodiscard]] std::optional<Setting> find(std::string_view key) const;

  const Rule* coding = nullptr;  ///< For the field taken alone.
  const Rule* common = nullptr;
  const Rule* joint = nullptr;     ///< Takes it with its siblings, if they all have the same one.
  const Rule* envelope = nullptr;  ///< Lists the messages that its bytes may hold.
  std::vector<const Rule*> named;  ///< The outermost first.
};

/// The rules in force in one message of a datagram. Of those that say the same thing of a field,
/// the outermost wins, and nothing else of the losers is lost. Equal scopes rule alike.
class RuleScope {
 public:
  /// For a message that no other holds.
  RuleScope(const Profile& profile, const MessageType& message);

  /// For a message that a field holds, directly or in its bytes.
  [[nodiscard]] RuleScope within(const FieldType& field, const MessageType& message) const;

  [[nodiscard]] Ruling ruling_for(const FieldType& field) const;

  /// Whether a rule is that of the field which holds this message.
  [[nodiscard]] bool is_held_by(const Rule& rule) const;

  auto operator<=>(const RuleScope&) const = default;

 private:
  struct Claim {
    enum class Kind : std::uint8_t {
      fields,  ///< On this message's fields, by name.
      coding,  ///< On the numbers beneath.
      common,
    };

    [[nodiscard]] const Rule* naming(const FieldType& field) const;
    [[nodiscard]] const Rule* joint_with(const FieldType& field) const;
    auto operator<=>(const Claim&) const = default;

    Kind kind;
    const Rule* rule;  ///< Null for a message's own table.
    const FieldRules* table = nullptr;
  };

  explicit RuleScope(const Profile& profile) noexcept : profile_(&profile) {}

  void add(const Claim& claim);
  void add_claims_of(const Rule& rule, const FieldType& field);
  void add_own_table(const MessageType& message);
  void rule_on_coding(const FieldType& field, Ruling& ruling) const;

  const Profile* profile_;
  std::vector<Claim> claims_;  ///< The outermost first, and none that could never win.
};

}  // namespace tightwire
