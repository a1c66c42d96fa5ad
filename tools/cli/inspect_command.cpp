#include <iostream>

#include "codec/compile/profile/files.hpp"
#include "tools/cli/commands.hpp"
#include "tools/inspect/plan_report.hpp"
#include "tools/inspect/wire_report.hpp"

namespace tightwire {

int InspectCommand::run() const {
  const std::shared_ptr<const Plan> first = load_plan(plan);
  if (!capture.empty()) {
    report_wire(first, capture, std::cout);
    return 0;
  }
  std::cout << (other.empty() ? describe_plan(*first) : compare_plans(*first, *load_plan(other)));
  return 0;
}

}  // namespace tightwire
