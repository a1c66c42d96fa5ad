#pragma once

// What a profile's words allow each number, read as the manual tells users to read them. It shares
// no reasoning with the compiler, so that a plan which breaks its profile is caught.

#include "codec/compile/profile/profile.hpp"
#include "codec/plan/plan.hpp"

namespace tightwire {

/// The rules that bear on one message within a datagram.
class StatedRules {
 public:
  /// A rule, with a name for the place that it has reached. No rule means exact.
  struct Found {
    const Rule* rule = nullptr;
    std::string name{};
  };

  StatedRules(const Profile& profile, const MessageType& message);

  /// Those for a message that a field holds, directly or in its bytes.
  [[nodiscard]] StatedRules within(const FieldType& field, const MessageType& message) const;

  /// The outermost rule that names or reaches a number.
  [[nodiscard]] Found for_number(const FieldType& field) const;

  /// The rule that lists the types in a field's bytes, or null.
  [[nodiscard]] const Rule* for_envelope(const FieldType& field) const;

 private:
  /// One `[fields]` table, followed down to this message.
  struct Source {
    std::string name;
    const FieldRules* table = nullptr;
    const Rule* holder = nullptr;      ///< For the field that holds this message.
    std::vector<const Rule*> above{};  ///< For the fields on the way here, the nearest first.

    [[nodiscard]] const Rule* naming(const FieldType& field) const;
  };

  const Profile* profile_;
  std::vector<Source> sources_;  ///< The outermost first.
};

/// A rule's bound and range, in the form that `ErrorLog` takes. `part` is its place in a group.
[[nodiscard]] BoundCodec stated_bound(const Rule& rule, const FieldType& field, std::size_t part);

}  // namespace tightwire
