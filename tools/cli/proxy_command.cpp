#include "codec/compile/profile/files.hpp"
#include "proxy/run/proxy.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/proxy_options.hpp"

namespace tightwire {

int ProxyCommand::run() const {
  const auto store_plan = [](const Settings& settings, const Route& route, const Plan& plan) {
    create_directories(settings.state_folder);
    write_file(cached_plan_path(settings, route.upstream), as_text(plan.file));
  };
  run_proxy({[this] { return load_settings(mode, flags); }, store_plan});
  return 0;
}

}  // namespace tightwire
