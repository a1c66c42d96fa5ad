#include <algorithm>

#include "codec/compile/train/entropy_fit.hpp"
#include "codec/transcode/cell_context.hpp"

namespace tightwire {
namespace {

constexpr std::size_t fewest_changes = 200;
constexpr std::size_t most_rows = 12000;
constexpr std::size_t most_lanes_tried = 24;
constexpr std::int32_t least_own_weight = 1;
constexpr std::size_t kinds = cell_state::was_fresh + max_constants;

/// Scores a lane's context mixes by what an adaptive coder would pay, which counts against a mix
/// that spreads the samples thin.
class ContextFitter {
 public:
  ContextFitter(const pb::Lane& lane, const NodeSamples& samples, std::uint32_t index)
      : samples_(samples), cells_(samples.lanes[index]) {
    for (std::uint32_t row = 0; row < cells_.size(); ++row) {
      if (cells_[row].has_baseline()) rows_.push_back(row);
    }
    rows_ = thinned(rows_, most_rows);
    for (const std::uint32_t row : rows_) {
      const CellSample& cell = cells_[row];
      const auto constant = static_cast<Cell>(std::ranges::find(lane.constants(), cell.value) -
                                              lane.constants().begin());
      const bool is_constant =
          cell.has_changed() && constant < static_cast<Cell>(lane.constants_size());
      kinds_.push_back(is_constant ? cell_state::was_fresh + constant
                                   : cell.state & cell_state::class_mask);
      prior_[kinds_.back()] += prior_weight / static_cast<float>(rows_.size());
    }
  }

  [[nodiscard]] double cost(const LaneModel& model) const {
    std::array<std::array<float, kinds + 1>, context::after_fresh + 1> counts{};
    double bits = 0;
    double product = 1;
    for (std::size_t i = 0; i < rows_.size(); ++i) {
      const Cell own = cells_[rows_[i]].past & cell_state::class_mask;
      const auto class_of = [&](std::uint32_t lane, std::uint8_t CellSample::* state) {
        return lane == none ? own : samples_.lanes[lane][rows_[i]].*state & cell_state::class_mask;
      };
      auto& seen = counts[portable::cell_context<portable::One>(
          model, own, class_of(model.near, &CellSample::state),
          class_of(model.near, &CellSample::past), class_of(model.far, &CellSample::state))];
      product *= static_cast<double>((seen[kinds_[i]]++ + prior_[kinds_[i]]) /
                                     (seen[kinds]++ + prior_weight));
      if (product < 1e-200) bits -= std::log2(std::exchange(product, 1));
    }
    return bits - std::log2(product);
  }

 private:
  static constexpr float prior_weight = 8;

  const NodeSamples& samples_;
  const std::vector<CellSample>& cells_;
  std::vector<std::uint32_t> rows_;
  std::vector<Cell> kinds_;
  std::array<float, kinds> prior_{};
};

LaneModel search(const ContextFitter& fitter, const std::vector<std::uint32_t>& earlier) {
  LaneModel best;
  best.own_weight = 8;
  double least = fitter.cost(best);
  const auto attempt = [&](const LaneModel& model) {
    // The level must go on rising with the residuals, so that a livelier match than the capture
    // reaches contexts that still have their untrained tables.
    const auto slope = static_cast<std::int32_t>(model.own_weight + model.near_weight +
                                                 model.near_past_weight + model.far_weight);
    if (static_cast<std::int32_t>(model.own_weight) < least_own_weight || slope < 6 || slope > 16)
      return false;
    const double bits = fitter.cost(model);
    if (bits >= least - 4) return false;
    best = model;
    least = bits;
    return true;
  };
  const auto tune = [&] {
    for (bool improved = true; std::exchange(improved, false);) {
      for (Cell LaneModel::* weight :
           {&LaneModel::own_weight, &LaneModel::near_weight, &LaneModel::near_past_weight,
            &LaneModel::far_weight, &LaneModel::bias}) {
        if (weight == &LaneModel::far_weight
                ? best.far == none
                : best.near == none && weight != &LaneModel::own_weight)
          continue;
        for (const int change : {2, -2, 1, -1}) {
          LaneModel model = best;
          model.*weight += static_cast<Cell>(weight == &LaneModel::bias ? 8 * change : change);
          improved |= attempt(model);
        }
      }
    }
  };
  for (const std::uint32_t lane : earlier) {
    for (const Cell near_weight : {1U, 4U})
      attempt({.near = lane, .own_weight = 8 - near_weight, .near_weight = near_weight});
  }
  tune();
  const LaneModel with_near = best;
  for (const std::uint32_t lane : earlier) {
    LaneModel model = with_near;
    model.far = lane;
    model.far_weight = 2;
    if (lane != with_near.near) attempt(model);
  }
  tune();
  return best;
}

}  // namespace

void fit_contexts(pb::Node& node, const NodeSamples& samples) {
  std::vector<std::uint32_t> earlier;
  for (const std::uint32_t index : node.order()) {
    const auto changes = static_cast<std::size_t>(
        std::ranges::count_if(samples.lanes[index], &CellSample::has_changed));
    if (changes < fewest_changes) continue;
    pb::Lane& lane = *node.mutable_lanes(static_cast<int>(index));
    const LaneModel best = search(ContextFitter(lane, samples, index), earlier);
    pb::ContextMix& mix = *lane.mutable_context();
    mix.Clear();
    if (best.near != none) mix.set_near(best.near);
    if (best.far != none) mix.set_far(best.far);
    mix.set_own_weight(static_cast<std::int32_t>(best.own_weight));
    mix.set_near_weight(static_cast<std::int32_t>(best.near_weight));
    mix.set_far_weight(static_cast<std::int32_t>(best.far_weight));
    mix.set_near_past_weight(static_cast<std::int32_t>(best.near_past_weight));
    mix.set_bias(static_cast<std::int32_t>(best.bias));
    earlier.insert(earlier.begin(), index);
    earlier.resize(std::min(earlier.size(), most_lanes_tried));
  }
}

}  // namespace tightwire
