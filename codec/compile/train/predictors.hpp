#pragma once

#include "codec/compile/train/cell_samples.hpp"

namespace tightwire {

/// The lanes that might tell the time: they nearly always rise.
[[nodiscard]] std::vector<std::uint32_t> clock_candidates(const NodeSamples& samples);

/// Chooses each lane's recurring values, predictor and sibling, and an order that puts every lane
/// after those that it depends on.
void fit_predictors(pb::Node& node, const std::vector<LaneFacts>& facts,
                    const NodeSamples& samples);

}  // namespace tightwire
