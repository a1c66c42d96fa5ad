#include <iostream>

#include "tools/cli/commands.hpp"
#include "tools/cli/files.hpp"
#include "tools/report/plan_report.hpp"

namespace tightwire {

int InspectCommand::run() const {
  const std::shared_ptr<const Plan> first = load_plan(plan);
  std::cout << (other.empty() ? describe_plan(*first) : compare_plans(*first, *load_plan(other)));
  return 0;
}

}  // namespace tightwire
