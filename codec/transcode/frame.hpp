#pragma once

#include "codec/plan/plan.hpp"

namespace tightwire {

/// Columns are padded so that kernels need no loop for a remainder.
[[nodiscard]] constexpr std::size_t stride_for(std::size_t rows) noexcept {
  return rows == 1 ? 1 : (rows + 7) & ~std::size_t{7};
}

/// Copies as many rows of each column as both strides have room for.
inline void copy_columns(Cell* to, std::size_t to_stride, const Cell* from, std::size_t from_stride,
                         std::size_t columns) noexcept {
  if (to_stride == from_stride) {
    std::memcpy(to, from, columns * to_stride * sizeof(Cell));
    return;
  }
  const std::size_t rows = to_stride < from_stride ? to_stride : from_stride;
  for (; columns > 0; --columns, to += to_stride, from += from_stride) {
    *to = *from;
    for (std::size_t row = 0; row + 8 <= rows; row += 8) {
      std::memcpy(to + row, from + row, 8 * sizeof(Cell));
    }
  }
}

[[nodiscard]] inline bool same_cells(const Cell* a, const Cell* b, std::size_t count) noexcept {
  return count == 1 ? *a == *b : std::memcmp(a, b, count * sizeof(Cell)) == 0;
}

/// What a table counts toward `max_cells`.
[[nodiscard]] inline std::size_t cost_of(const Node& node, std::size_t rows) noexcept {
  return stride_for(rows) * node.row_cost;
}

/// All the rows that one path through the plan reaches in a datagram, column by column.
struct Table {
  const Node* node = nullptr;
  std::uint32_t rows = 0;
  std::uint32_t stride = 0;
  std::uint32_t parent = none;
  std::uint32_t child = 0;        ///< Its index among the children of the parent's node.
  std::uint32_t first_child = 0;  ///< The tables of its own children are adjacent.
  std::uint32_t child_count = 0;
  std::uint32_t first_site = 0;  ///< The number of rows in the tables before it.
  std::uint32_t offset = 0;      ///< Into the frame's cells.
  bool is_in_list = false;       ///< It lies beneath a repeated field.
  double elapsed = 0;            ///< Since the baseline, by this table's own clock, if it has one.
};

/// A table's cells, each array by lane and then by row.
struct TableCells {
  Cell* values;
  Cell* trends;          ///< The change from the baseline.
  std::uint8_t* states;  ///< How well each cell was predicted.
  std::uint8_t* calm;    ///< For each lane, for how many baselines it has not changed.
};

/// One datagram as integers, with all that is needed to predict a later one from it.
class Frame {
 public:
  void clear() noexcept {
    tables.clear();
    text.clear();
    cells_used_ = cost_ = sites_ = 0;
    has_exceptions = false;
  }

  /// Appends a table with undefined cells, or returns false past a limit. Moves the frame's cells.
  [[nodiscard]] bool add_table(const Node& node, std::size_t rows, std::uint32_t parent,
                               std::uint32_t child);

  [[nodiscard]] TableCells cells_of(const Table& table) const noexcept {
    Cell* const values = cells_.data() + table.offset;
    Cell* const trends = values + std::size_t{table.node->kept_columns} * table.stride;
    const std::size_t lane_cells = std::size_t{table.node->lane_count} * table.stride;
    auto* const states = reinterpret_cast<std::uint8_t*>(trends + lane_cells);
    return {values, trends, states, states + lane_cells};
  }

  /// Appends to the frame's text, and returns where that starts.
  Cell add_text(Bytes bytes) {
    const auto offset = static_cast<Cell>(text.size());
    text.insert(text.end(), bytes.begin(), bytes.end());
    return offset;
  }

  /// Empty if out of bounds, which takes a plan that the compiler did not write.
  [[nodiscard]] Bytes text_at(Cell offset, Cell length) const noexcept {
    return std::size_t{offset} + length <= text.size() ? Bytes(text).subspan(offset, length)
                                                       : Bytes();
  }

  /// The text of a lane that has one.
  [[nodiscard]] Bytes text_of(const Table& table, std::size_t lane,
                              std::size_t row) const noexcept {
    const Cell* values = cells_.data() + table.offset + row;
    return text_at(values[std::size_t{table.node->lanes[lane].text_column} * table.stride],
                   values[lane * table.stride]);
  }

  /// Mixes one row's values and texts in the given lanes into `hash`.
  [[nodiscard]] std::uint64_t hash_row(std::uint64_t hash, const Table& table,
                                       std::span<const std::uint32_t> lanes,
                                       std::size_t row) const noexcept;

  /// Frames of one stream are each other's best baselines.
  [[nodiscard]] std::uint64_t stream() const noexcept;

  /// What keeping the frame counts toward `baseline_bytes`. The same at both ends.
  [[nodiscard]] std::size_t weight() const noexcept;

  /// Makes it a baseline that was coded without one.
  void forget_history() noexcept;

  /// Starts loading the cells, which are cold when many links take turns.
  void prefetch() const noexcept;

  /// Frees what a much larger datagram left behind, if that is over `slack` bytes, so that memory
  /// stays in proportion to weight.
  void trim(std::size_t slack);

  [[nodiscard]] std::size_t memory_used() const noexcept {
    return sizeof *this + cells_.capacity() * sizeof(Cell) + tables.capacity() * sizeof(Table) +
           text.capacity();
  }
  [[nodiscard]] std::size_t cost() const noexcept { return cost_; }

  /// Breadth first from the root, and then the exceptions, if there are any.
  std::vector<Table> tables;
  ByteBuffer text;
  bool has_exceptions = false;
  std::uint64_t age = 0;  ///< Of its baseline, in packets; 0 without one.

 private:
  mutable std::vector<Cell> cells_;
  std::size_t cells_used_ = 0;
  std::size_t cost_ = 0;
  std::size_t sites_ = 0;
};

/// A cell's state. Its class is 0 if it was held, a residual's bit length plus one, or one of
/// these. Above that is the trend weight that would have done best.
namespace cell_state {
inline constexpr Cell constant = 1;
inline constexpr Cell from_memory = 33;
inline constexpr Cell was_fresh = 34;
inline constexpr Cell unpaired = 63;  ///< Stands in for a baseline row that is not there.
inline constexpr Cell class_mask = 63;
inline constexpr unsigned choice_shift = 6;
}  // namespace cell_state

/// The lanes of the exception node.
namespace exception_lane {
inline constexpr std::size_t site = 0;
inline constexpr std::size_t position = 1;
inline constexpr std::size_t length = 2;
inline constexpr std::size_t text = 3;
}  // namespace exception_lane

}  // namespace tightwire
