#include "codec/compile/train/predictors.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "codec/bits/pack.hpp"

namespace tightwire {
namespace {

using portable::One;

constexpr std::size_t fewest_changes = 100;
constexpr std::size_t rows_for_search = 400;
constexpr std::size_t rows_for_fit = 8000;
constexpr std::size_t most_siblings_tried = 48;
constexpr std::size_t siblings_kept = 3;

/// A sibling costs time on every cell, so it must save this many bits on each change.
constexpr double least_sibling_gain = 0.15;

/// The three trend weights, then the sibling's change, trend and rate.
constexpr std::size_t term_count = 6;
using Terms = std::array<double, term_count>;
using Rows = std::vector<std::uint32_t>;

struct Fit {
  Terms weights{};
  std::uint32_t sibling = none;
  bool from_zero = false;
  double gain = 0;  ///< Over the lane's best without a sibling, on all of its held-out changes.
};

/// Solves a symmetric system whose unused terms are all zero.
Terms solve(std::array<Terms, term_count> matrix, Terms right) {
  for (std::size_t i = 0; i < term_count; ++i) matrix[i][i] += matrix[i][i] * 1e-9 + 1e-12;
  for (std::size_t pivot = 0; pivot < term_count; ++pivot) {
    for (std::size_t row = 0; row < term_count; ++row) {
      if (row == pivot) continue;
      const double factor = matrix[row][pivot] / matrix[pivot][pivot];
      for (std::size_t column = 0; column < term_count; ++column)
        matrix[row][column] -= factor * matrix[pivot][column];
      right[row] -= factor * right[pivot];
    }
  }
  for (std::size_t i = 0; i < term_count; ++i) {
    const double weight = right[i] / matrix[i][i];
    right[i] = std::abs(weight) < 0x1p40 ? weight : 0;
  }
  return right;
}

double dot(const Terms& a, const Terms& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

bool is_narrow(Cell value) { return value + 0x8000 < 0x18000; }

/// A plan is public, so it keeps no captured integer wider than 16 bits unless the profile allows.
bool may_keep(const LaneFacts& facts, Cell value) {
  if (facts.allows_dictionary) return true;
  if (facts.content == LaneFacts::Content::integer) return is_narrow(value);
  return facts.content != LaneFacts::Content::secret &&
         (facts.content != LaneFacts::Content::structure || value <= 0xFFFF);
}

/// Whether a cell's change or trend gives away a value that a plan may not keep, as a step to a
/// token from zero or from a known value does. A weight fitted to such steps would be that value,
/// or its inverse.
bool is_telling(const LaneFacts& facts, const CellSample& cell) {
  enum class Sort : std::uint8_t { harmless, narrow_secret, wide_secret };
  const auto sort_of = [&](Cell value) {
    if (value == 0 || may_keep(facts, value)) return Sort::harmless;
    return is_narrow(value) ? Sort::narrow_secret : Sort::wide_secret;
  };
  const bool has_wide_step = !is_narrow(cell.value - cell.base) || !is_narrow(cell.trend);
  return (has_wide_step && !may_keep(facts, cell.value)) ||
         sort_of(cell.value) != sort_of(cell.base) ||
         sort_of(cell.base) != sort_of(cell.base - cell.trend);
}

/// Fits one lane on the rows where it changed to something other than a constant.
class LaneFitter {
 public:
  LaneFitter(const NodeSamples& samples, std::span<const LaneFacts> facts, std::uint32_t lane)
      : samples_(samples), facts_(facts), own_facts_(facts[lane]), cells_(samples.lanes[lane]) {
    for (std::uint32_t row = 0; row < cells_.size(); ++row) {
      if (cells_[row].has_changed())
        (samples.rows[row].is_held_out ? held_out_ : fitted_).push_back(row);
    }
  }

  [[nodiscard]] bool has_enough() const {
    return fitted_.size() >= fewest_changes && held_out_.size() >= fewest_changes / 4;
  }

  /// Takes out the values that recur, among those that a plan may keep.
  std::vector<Cell> take_constants() {
    const Fit own = best_of({fit(none, thinned(fitted_, rows_for_search)), {}}, fitted_);
    std::map<Cell, double> savings;
    for (const std::uint32_t row : fitted_) {
      if (may_keep(own_facts_, cells_[row].value))
        savings[cells_[row].value] += residual_cost(residual(own, row)) + 1;
    }
    std::vector<std::pair<double, Cell>> ranked;
    for (const auto& [value, saving] : savings) ranked.emplace_back(-saving, value);
    std::ranges::sort(ranked);
    ranked.resize(std::min(ranked.size(), max_constants));

    std::vector<Cell> constants;
    for (const auto& [loss, value] : ranked) {
      const auto has_it = [&, value = value](std::uint32_t row) {
        return cells_[row].value == value;
      };
      const auto count = static_cast<double>(std::ranges::count_if(fitted_, has_it));
      const double share = count / static_cast<double>(fitted_.size());
      const bool recurs =
          count >= 8 && 100 * static_cast<std::size_t>(std::ranges::count_if(held_out_, has_it)) >
                            held_out_.size();
      if (recurs && share > 0.01 && -loss > count * (0.5 - std::log2(share)))
        constants.push_back(value);
    }
    for (Rows* rows : {&fitted_, &held_out_}) {
      std::erase_if(*rows, [&](std::uint32_t row) {
        return std::ranges::count(constants, cells_[row].value) != 0;
      });
    }
    return constants;
  }

  /// `usual` is what the lane has without training, and stays unless another beats it.
  [[nodiscard]] Fit own_fit(const Fit& usual) const {
    const Rows rows = thinned(fitted_, rows_for_fit);
    const Fit best = best_of({{}, {{1, 1, 1}}, {{}, none, true}, usual, fit(none, rows)}, rows);
    return best_of({usual, best}, held_out_);
  }

  /// The few best among `siblings`, if they beat `own`.
  [[nodiscard]] std::vector<Fit> sibling_fits(const Fit& own, const Rows& siblings) const {
    const auto best_with = [&](std::uint32_t sibling, const Rows& rows) {
      return best_of({{{0, 0, 0, 1}, sibling}, {{0, 0, 0, 1}, sibling, true}, fit(sibling, rows)},
                     rows);
    };
    const Rows few = thinned(fitted_, rows_for_search);
    std::vector<std::pair<double, std::uint32_t>> ranked;
    for (const std::uint32_t sibling : siblings)
      ranked.emplace_back(cost(best_with(sibling, few), few), sibling);
    std::ranges::sort(ranked);
    ranked.resize(std::min(ranked.size(), siblings_kept));

    std::vector<Fit> fits;
    for (const auto& each : ranked) {
      Fit found = best_with(each.second, thinned(fitted_, rows_for_fit));
      found.gain = cost(own, held_out_) - cost(found, held_out_);
      if (found.gain > least_sibling_gain * static_cast<double>(held_out_.size()) + 8)
        fits.push_back(found);
    }
    return fits;
  }

 private:
  [[nodiscard]] Terms terms(std::uint32_t sibling, bool from_zero, std::uint32_t row) const {
    const NodeSamples::Row& pace = samples_.rows[row];
    Terms terms{};
    terms[cells_[row].past >> cell_state::choice_shift] =
        One::from_integer(cells_[row].trend) * pace.ratio;
    if (sibling == none) return terms;
    const CellSample& other = samples_.lanes[sibling][row];
    const Cell then = from_zero ? 0 : other.base;
    terms[3] = One::from_integer(other.value - then);
    terms[4] = One::from_integer(other.trend) * pace.ratio;
    terms[5] = One::from_integer(other.value + then) * pace.elapsed;
    return terms;
  }

  [[nodiscard]] Cell residual(const Fit& fit, std::uint32_t row) const {
    return cells_[row].value - (fit.from_zero ? 0 : cells_[row].base) -
           portable::round_to_cell<One>(dot(fit.weights, terms(fit.sibling, fit.from_zero, row)));
  }

  [[nodiscard]] double cost(const Fit& fit, const Rows& rows) const {
    double bits = 0;
    for (const std::uint32_t row : rows) bits += residual_cost(residual(fit, row));
    return bits;
  }

  /// The earlier, simpler fit wins a near tie.
  [[nodiscard]] Fit best_of(std::initializer_list<Fit> fits, const Rows& rows) const {
    Fit best;
    double least = HUGE_VAL;
    for (const Fit& each : fits) {
      const double bits = cost(each, rows);
      if (bits >= least - 0.005 * static_cast<double>(rows.size())) continue;
      best = each;
      least = bits;
    }
    return best;
  }

  /// Least squares, reweighted so that it minimises bits and a teleport counts for little.
  [[nodiscard]] Fit fit(std::uint32_t sibling, const Rows& rows) const {
    Fit result{{}, sibling};
    const int passes = rows.size() > rows_for_search ? 10 : 4;
    for (int pass = 0; pass < passes; ++pass) {
      std::array<Terms, term_count> matrix{};
      Terms right{};
      for (const std::uint32_t row : rows) {
        if (is_telling(own_facts_, cells_[row])) continue;
        Terms x = terms(sibling, false, row);
        if (sibling != none) {
          const CellSample& other = samples_.lanes[sibling][row];
          if (is_telling(facts_[sibling], other)) continue;
          if (!may_keep(facts_[sibling], other.value)) x[5] = 0;  // It is the value, and no step.
        }
        const double y = One::from_integer(cells_[row].value - cells_[row].base);
        const double miss = y - dot(result.weights, x);
        const double doubt = pass == 0 ? x[0] + x[1] + x[2] : y * std::ldexp(0.5, -pass);
        const double weight = 1 / (1 + miss * miss + doubt * doubt);
        for (std::size_t i = 0; i < term_count; ++i) {
          for (std::size_t k = 0; k < term_count; ++k) matrix[i][k] += weight * x[i] * x[k];
          right[i] += weight * x[i] * y;
        }
      }
      result.weights = solve(matrix, right);
    }
    return result;
  }

  const NodeSamples& samples_;
  std::span<const LaneFacts> facts_;
  const LaneFacts& own_facts_;
  const std::vector<CellSample>& cells_;
  Rows fitted_, held_out_;
};

void store(const Fit& fit, pb::Lane& lane) {
  pb::Predictor& predictor = *lane.mutable_predictor();
  predictor.Clear();
  predictor.set_from_zero(fit.from_zero);
  predictor.mutable_trend()->Add(fit.weights.begin(), fit.weights.begin() + 3);
  if (fit.sibling == none) return;
  predictor.set_sibling(fit.sibling);
  predictor.set_sibling_change(fit.weights[3]);
  predictor.set_sibling_trend(fit.weights[4]);
  predictor.set_sibling_rate(fit.weights[5]);
}

Rows needs_of(const pb::Node& node, std::uint32_t index) {
  const pb::Lane& lane = node.lanes(static_cast<int>(index));
  Rows needs;
  if (lane.has_gate()) needs.push_back(lane.gate().column());
  if (lane.predictor().has_sibling()) needs.push_back(lane.predictor().sibling());
  return needs;
}

/// Appends a lane to `order` after all that it needs.
void place(const pb::Node& node, std::uint32_t lane, std::vector<bool>& placed, Rows& order) {
  if (placed[lane]) return;
  placed[lane] = true;
  for (const std::uint32_t need : needs_of(node, lane)) place(node, need, placed, order);
  order.push_back(lane);
}

bool depends_on(const pb::Node& node, std::uint32_t lane, std::uint32_t other) {
  std::vector<bool> placed(static_cast<std::size_t>(node.lanes_size()));
  Rows order;
  place(node, lane, placed, order);
  return placed[other];
}

}  // namespace

std::vector<std::uint32_t> clock_candidates(const NodeSamples& samples) {
  Rows lanes;
  for (std::uint32_t lane = 0;
       lane < samples.lanes.size() && !samples.is_ever_in_list && lanes.size() < 2; ++lane) {
    std::size_t rows = 0;
    std::size_t rises = 0;
    for (std::size_t row = 0; row < samples.rows.size(); ++row) {
      const CellSample& cell = samples.lanes[lane][row];
      rows += samples.rows[row].age != 0 ? 1 : 0;
      rises += cell.has_baseline() && One::as_signed(cell.value - cell.base) > 0 ? 1 : 0;
    }
    if (rises >= fewest_changes && 100 * rises >= 95 * rows) lanes.push_back(lane);
  }
  return lanes;
}

void fit_predictors(pb::Node& node, const std::vector<LaneFacts>& facts,
                    const NodeSamples& samples) {
  Rows active;
  for (std::uint32_t lane = 0; lane < samples.lanes.size(); ++lane) {
    const pb::Lane& each = node.lanes(static_cast<int>(lane));
    const bool is_flag = each.has_width() && each.width() <= 1;
    if (!is_flag && LaneFitter(samples, facts, lane).has_enough()) active.push_back(lane);
  }
  std::vector<std::pair<std::uint32_t, Fit>> offers;
  for (const std::uint32_t index : active) {
    pb::Lane& lane = *node.mutable_lanes(static_cast<int>(index));
    LaneFitter fitter(samples, facts, index);
    for (const Cell constant : fitter.take_constants()) {
      const bool is_new = std::ranges::count(lane.constants(), constant) == 0;
      if (is_new && static_cast<std::size_t>(lane.constants_size()) < max_constants)
        lane.add_constants(constant);
    }
    if (!fitter.has_enough()) continue;
    Fit usual;
    std::ranges::copy(lane.predictor().trend(), usual.weights.begin());
    const Fit own = fitter.own_fit(usual);
    store(own, lane);

    Rows siblings = active;
    std::erase(siblings, index);
    std::ranges::stable_sort(siblings, {}, [&](std::uint32_t other) {
      return std::max(other, index) - std::min(other, index);
    });
    siblings.resize(std::min(siblings.size(), most_siblings_tried));
    if (node.has_clock() && node.clock() == index) continue;
    for (const Fit& fit : fitter.sibling_fits(own, siblings)) offers.emplace_back(index, fit);
  }

  std::ranges::stable_sort(offers, std::greater(),
                           [](const auto& offer) { return offer.second.gain; });
  for (const auto& [index, fit] : offers) {
    pb::Lane& lane = *node.mutable_lanes(static_cast<int>(index));
    if (!lane.predictor().has_sibling() && !depends_on(node, fit.sibling, index)) store(fit, lane);
  }

  std::vector<bool> placed(facts.size());
  Rows order;
  if (node.has_clock()) place(node, node.clock(), placed, order);
  for (std::uint32_t lane = 0; lane < facts.size(); ++lane) place(node, lane, placed, order);
  node.mutable_order()->Assign(order.begin(), order.end());
  placed.assign(placed.size(), false);
  for (const std::uint32_t index : order) {
    pb::ContextMix& mix = *node.mutable_lanes(static_cast<int>(index))->mutable_context();
    if (mix.has_near() && !placed[mix.near()]) mix.clear_near();
    placed[index] = true;
  }
}

}  // namespace tightwire
