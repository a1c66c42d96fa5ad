#pragma once

#include "codec/compile/build/draft.hpp"
#include "codec/plan/contexts.hpp"

namespace tightwire {

/// Weights for the symbols, on any scale.
using Distribution = std::array<double, symbol::count>;

/// The nearest table. A symbol that is too rare for a state of its own goes as `unlisted`.
[[nodiscard]] Frequencies to_frequencies(const Distribution& weights);

/// The table's index in the plan, which gets it if it lacks it.
[[nodiscard]] std::uint8_t add_table(pb::Plan& plan, const Frequencies& frequencies);
[[nodiscard]] std::uint32_t add_context_map(pb::Plan& plan, const std::string& map);

/// Gives every lane a predictor, contexts and tables that suit any game tolerably. Each cell then
/// follows whichever of holding, half its trend and its whole trend did best in the baseline.
void apply_default_model(Draft& draft);

/// Drops the tables and maps that nothing uses.
void prune_model(pb::Plan& plan);

}  // namespace tightwire
