#pragma once

#include <cmath>

#include "codec/compile/train/rehearsal.hpp"

namespace tightwire {

/// A cell as the encoder met it.
struct CellSample {
  Cell value, base, trend;
  std::uint8_t past, state;  ///< The baseline's state and its own.
  bool is_open;

  [[nodiscard]] bool has_baseline() const noexcept {
    return is_open && state != cell_state::was_fresh;
  }
  [[nodiscard]] bool has_changed() const noexcept { return has_baseline() && value != base; }
};

/// An even sample of one node's rows.
struct NodeSamples {
  struct Row {
    double elapsed, ratio, age;
    bool is_held_out;
  };

  std::vector<Row> rows;
  std::vector<std::vector<CellSample>> lanes;  ///< By lane, then as `rows`.
  bool is_ever_in_list = false;
};

/// By node.
[[nodiscard]] std::vector<NodeSamples> sample_cells(Rehearsal& rehearsal, const pb::Plan& plan);

/// About what it costs to send a residual, in bits, beyond what any choice would pay.
[[nodiscard]] inline double residual_cost(Cell residual) noexcept {
  return std::log2(1 + 2 * std::fabs(static_cast<double>(static_cast<std::int32_t>(residual))));
}

/// Up to `most` of the items, evenly spread.
template <class T>
[[nodiscard]] std::vector<T> thinned(const std::vector<T>& items, std::size_t most) {
  if (items.size() <= most) return items;
  std::vector<T> kept;
  kept.reserve(most);
  // The offset within each stretch varies, so that rows that take turns are all seen.
  for (std::size_t i = 0; i < most; ++i)
    kept.push_back(items[(i * items.size() + i * 2654435761U % items.size()) / most]);
  return kept;
}

}  // namespace tightwire
