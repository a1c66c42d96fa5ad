#pragma once

#include "tools/init/survey.hpp"

namespace tightwire {

/// A lossy rule that the user may want.
struct Offer {
  const FieldType* field;
  std::string rule;                ///< Without its braces.
  std::string seen;                ///< What the capture held; empty without one.
  std::optional<double> saving{};  ///< Bytes for each datagram that has the field's direction.
};

/// A rule for each float, vector, quaternion, angle and colour of the surveyed messages, in the
/// order of their messages. Given conversations, only for those that they hold.
[[nodiscard]] std::vector<Offer> offer_rules(const Survey& survey,
                                             const std::vector<Conversation>& conversations);

}  // namespace tightwire
