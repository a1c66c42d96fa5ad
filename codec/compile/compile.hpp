#pragma once

#include "codec/compile/profile/profile.hpp"
#include "codec/compile/train/training_set.hpp"

namespace tightwire {

/// The plan file for a profile, trained on `traffic` if there is any. The same inputs give the same
/// bytes. Throws an `InputError` for a profile that cannot hold.
[[nodiscard]] ByteBuffer compile_plan(const Profile& profile, const TrainingSet& traffic = {});

}  // namespace tightwire
