#pragma once

#include "codec/compile/profile/profile.hpp"
#include "tools/init/offers.hpp"

namespace tightwire {

/// Trains a plan for each profile, carries the conversations over a link with each, and gives every
/// offer the difference in its field's bytes. `lossy` has all the offers' rules. Throws an
/// `InputError` if the traffic does not allow them.
void measure_savings(std::vector<Offer>& offers, const Profile& lossless, const Profile& lossy,
                     const std::vector<Conversation>& conversations);

}  // namespace tightwire
