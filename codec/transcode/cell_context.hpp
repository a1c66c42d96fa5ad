#pragma once

#include "codec/bits/pack.hpp"
#include "codec/plan/contexts.hpp"
#include "codec/transcode/frame.hpp"

namespace tightwire::TIGHTWIRE_VARIANT {

/// The context of a cell that has a baseline, from the classes of four states: its own in the
/// baseline, its near lane's now and in the baseline, and its far lane's now. `own` stands in for a
/// lane that the model does not name.
template <class P, class Cells>
[[gnu::always_inline]] inline Cells cell_context(const LaneModel& model, Cells own, Cells near,
                                                 Cells near_past, Cells far) {
  using Signed = P::Signed;
  constexpr int top_level = context::level_count - 1;
  const Cells sum = own * model.own_weight + near * model.near_weight +
                    near_past * model.near_past_weight + far * model.far_weight + model.bias;
  Signed level = P::as_signed(sum) >> 3;
  level = level < 0 ? Signed{} : level;
  level = level > top_level ? splat<Signed>(top_level) : level;
  const Cells index = Cells(level) * 4 + (own == 0 ? splat<Cells>(2U) : Cells{}) +
                      (near == 0 ? splat<Cells>(1U) : Cells{});
  return own == cell_state::was_fresh ? splat<Cells>(context::after_fresh) : index;
}

}  // namespace tightwire::TIGHTWIRE_VARIANT
