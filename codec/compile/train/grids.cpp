#include <algorithm>

#include "codec/compile/train/discoveries.hpp"

namespace tightwire {
namespace {

constexpr std::size_t fewest_changes = 48;
constexpr std::size_t most_judged = 1000;

/// A grid takes a second lane, so it must save this many bits on each change.
constexpr double least_gain = 1.5;

double value_of(Cell bits) { return static_cast<double>(std::bit_cast<float>(bits)); }

/// Sharpens a rough step on ever larger values, each of which counts its steps with the last
/// result.
double refine(double step, const std::vector<double>& magnitudes) {
  double product = 0;
  double square = 0;
  for (const double magnitude : magnitudes) {
    const double steps = std::nearbyint(magnitude / step);
    if (steps == 0 || std::abs(magnitude / step - steps) > 0.1) continue;
    product += magnitude * steps;
    square += steps * steps;
    step = product / square;
  }
  return step;
}

std::vector<double> candidate_steps(const std::vector<CellSample>& cells) {
  std::vector<double> magnitudes;
  for (const CellSample& cell : cells) {
    if (cell.is_open && std::isnormal(std::bit_cast<float>(cell.value)))
      magnitudes.push_back(std::abs(value_of(cell.value)));
  }
  std::ranges::sort(magnitudes);
  magnitudes.erase(std::ranges::unique(magnitudes).begin(), magnitudes.end());
  std::vector<double> gaps;
  for (std::size_t i = 1; i < magnitudes.size(); ++i)
    gaps.push_back(magnitudes[i] - magnitudes[i - 1]);
  std::ranges::sort(gaps);

  std::vector<double> steps;
  for (int scale = 1; scale <= 10'000'000; scale *= 10) steps.push_back(1.0 / scale);
  for (int exponent = 1; exponent <= 20; ++exponent) steps.push_back(std::ldexp(1, -exponent));
  // Neighbours on a grid are one step apart, and a grid that misses zero by half a step is every
  // other point of a finer one.
  for (const double share : {0.0, 0.03, 0.1, 0.3}) {
    if (gaps.empty()) break;
    const double gap = gaps[static_cast<std::size_t>(share * static_cast<double>(gaps.size()))];
    const auto alike = std::span(std::ranges::lower_bound(gaps, gap * 0.9),
                                 std::ranges::upper_bound(gaps, gap * 1.1));
    for (const double part : {1.0, 0.5}) {
      const double step = refine(alike[alike.size() / 2] * part, magnitudes);
      if (step < 0.75) steps.push_back(1 / std::nearbyint(1 / step));
      steps.push_back(step);
    }
  }
  std::erase_if(steps, [](double step) { return !(step > 1e-20 && step < 1e20); });
  return steps;
}

/// The mean bits that the grid saves on a change.
double gain_of(double step, const std::vector<CellSample>& changes) {
  const auto split = [&](Cell bits) {
    const double steps =
        std::abs(value_of(bits) / step) < 0x1p30 ? std::nearbyint(value_of(bits) / step) : 0;
    return std::pair(static_cast<Cell>(static_cast<std::int32_t>(steps)),
                     bits - std::bit_cast<Cell>(static_cast<float>(steps * step + 0.0)));
  };
  double gain = 0;
  for (const CellSample& cell : changes) {
    const auto [steps, rest] = split(cell.value);
    gain += residual_cost(cell.value - cell.base) - residual_cost(steps - split(cell.base).first) -
            residual_cost(rest) - (rest != 0 ? 1.5 : 0);
  }
  return gain / static_cast<double>(changes.size());
}

std::optional<double> find_grid(const NodeSamples& node, const std::vector<CellSample>& cells) {
  std::vector<CellSample> fitted;
  std::array<std::vector<CellSample>, 2> changes;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (!node.rows[row].is_held_out) fitted.push_back(cells[row]);
    if (cells[row].has_changed()) changes[node.rows[row].is_held_out ? 1 : 0].push_back(cells[row]);
  }
  if (changes[0].size() < fewest_changes || changes[1].empty()) return std::nullopt;
  changes[0] = thinned(changes[0], most_judged);
  std::optional<double> best;
  double best_gain = least_gain;
  for (const double step : candidate_steps(fitted)) {
    const double gain = gain_of(step, changes[0]);
    if (gain <= best_gain + 0.01) continue;
    best = step;
    best_gain = gain;
  }
  return best && gain_of(*best, changes[1]) > least_gain ? best : std::nullopt;
}

}  // namespace

Draft::Grids find_grids(const Draft& draft, const std::vector<NodeSamples>& samples) {
  Draft::Grids grids;
  for (std::size_t node = 0; node < samples.size(); ++node) {
    for (std::size_t lane = 0; lane < samples[node].lanes.size(); ++lane) {
      const LaneFacts& facts = draft.facts[node][lane];
      if (facts.content != LaneFacts::Content::float_bits || facts.is_pinned) continue;
      if (const std::optional<double> step = find_grid(samples[node], samples[node].lanes[lane])) {
        grids.emplace(draft.plan.nodes(static_cast<int>(node)).lanes(static_cast<int>(lane)).name(),
                      *step);
      }
    }
  }
  return grids;
}

}  // namespace tightwire
