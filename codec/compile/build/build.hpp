#pragma once

#include "codec/compile/build/draft.hpp"
#include "codec/compile/profile/profile.hpp"

namespace tightwire {

/// The untrained plan for a profile. Throws an `InputError` for a rule or framing that cannot hold.
[[nodiscard]] Draft build_draft(const Profile& profile, const Draft::Grids& grids = {});

}  // namespace tightwire
