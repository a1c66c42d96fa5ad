#include "codec/compile/build/draft.hpp"

namespace tightwire {

ByteBuffer seal(const pb::Plan& plan) {
  pb::PlanFile file;
  file.set_magic(Plan::magic);
  file.set_version(format_version);
  file.set_body(plan.SerializeAsString());
  file.set_id(Plan::id_of(as_bytes(file.body())));
  const std::string bytes = file.SerializeAsString();
  return {bytes.begin(), bytes.end()};
}

}  // namespace tightwire
