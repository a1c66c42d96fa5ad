#pragma once

// What the trainer finds out about the traffic's structure, before it fits any model.

#include "codec/compile/train/cell_samples.hpp"

namespace tightwire {

/// Finds the fields that identify list elements and that tell streams apart, where the profile
/// names none. Each is tried with the real encoder.
void find_keys(Draft& draft, Rehearsal& rehearsal);

/// Finds the grids that the game has already put lossless floats on.
[[nodiscard]] Draft::Grids find_grids(const Draft& draft, const std::vector<NodeSamples>& samples);

/// Fills the dictionaries that the profile allows.
void fill_dictionaries(Draft& draft, Rehearsal& rehearsal);

/// Stops remembering in lanes whose values do not come back.
void drop_idle_recall(pb::Plan& plan, Rehearsal& rehearsal);

/// Throws an `InputError` if the traffic has messages in pieces though the profile denies it.
void check_whole_messages(const Draft& draft, const TrainingSet& set);

}  // namespace tightwire
