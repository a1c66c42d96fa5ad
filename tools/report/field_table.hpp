#pragma once

#include "codec/plan/plan.hpp"

namespace tightwire {

/// How one field is coded, in a user's terms.
struct FieldDescription {
  std::string name;
  std::string codec;
  std::optional<unsigned> bits;  ///< With no baseline and no training; nothing if they vary.
  std::string range;
  std::string worst_error;
};

/// Each field of the plan once, in the plan's order.
[[nodiscard]] std::vector<FieldDescription> describe_fields(const Plan& plan);

[[nodiscard]] std::string format_field_table(const Plan& plan);

}  // namespace tightwire
