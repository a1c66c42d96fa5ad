#pragma once

#include "codec/plan/plan.hpp"

namespace tightwire {

/// Throws `PlanError`, saying that the plan has `fault`, unless `holds`.
void require(bool holds, const char* fault);

/// Checks all that the packet path takes for granted. A plan that passes cannot make it leave its
/// buffers or run long, though one that the compiler did not write may restore nonsense.
void validate(const Plan& plan);

}  // namespace tightwire
