#pragma once

#include "codec/compile/train/cell_samples.hpp"

namespace tightwire {

/// Chooses the lanes and weights that each lane's contexts come from.
void fit_contexts(pb::Node& node, const NodeSamples& samples);

/// Counts the symbols in every context, and gives alike contexts one smoothed table.
void fit_tables(pb::Plan& plan, Rehearsal& rehearsal);

}  // namespace tightwire
