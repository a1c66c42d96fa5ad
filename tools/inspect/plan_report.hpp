#pragma once

#include "codec/plan/plan.hpp"

namespace tightwire {

/// A plan's settings and fields, and every value that it holds, since a plan is public.
[[nodiscard]] std::string describe_plan(const Plan& plan);

/// The settings, fields and held values that differ.
[[nodiscard]] std::string compare_plans(const Plan& first, const Plan& second);

}  // namespace tightwire
