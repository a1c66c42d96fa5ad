#include "tools/cli/files.hpp"

#include "codec/compile/profile/input_error.hpp"

namespace tightwire {

std::shared_ptr<const Plan> load_plan(const std::filesystem::path& path) try {
  return Plan::load(as_bytes(read_file(path, max_plan_size)));
} catch (const PlanError& error) {
  Location{path.string()}.fail(std::string(error.what()) +
                               "; make a plan with \"tightwire compile\"");
}

std::uint16_t server_port_of(const Plan& plan) {
  if (plan.server_port == 0)
    throw InputError("the plan has no server_port; add one to its profile, and compile it again");
  return plan.server_port;
}

}  // namespace tightwire
