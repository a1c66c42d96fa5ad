#pragma once

#include "codec/transcode/column_kernels.hpp"
#include "codec/transcode/symbol_stream.hpp"

namespace tightwire {

/// Finds each row's counterpart in the baseline, table by table (spec, "Pairing").
class Pairing {
 public:
  /// `baseline` may be null.
  void start(const Frame& frame, const Frame* baseline) noexcept {
    frame_ = &frame;
    baseline_ = baseline;
    base_tables_.clear();
  }

  /// Pairs the rows of the frame's next table, and points `view` at their baseline cells. False if
  /// the stream names a row that is not there.
  template <class Stream>
  [[nodiscard]] bool pair_next(Stream& stream, TableView& view);

  /// The baseline's table for the one last paired, or null.
  [[nodiscard]] const Table* base_table() const noexcept { return base_tables_.back(); }

  /// The text of a row's counterpart in the table last paired; empty if it has none.
  [[nodiscard]] Bytes base_text(std::size_t lane, std::size_t row) const noexcept {
    return rows_[row] == none ? Bytes() : baseline_->text_of(*base_table(), lane, rows_[row]);
  }

 private:
  /// The rows that belong to one parent row, and those of the parent's counterpart.
  struct Group {
    std::uint32_t first, count, base_first, base_count;
  };
  struct KeyedRow {
    std::uint64_t key;
    std::uint32_t row;
    auto operator<=>(const KeyedRow&) const = default;
  };

  [[nodiscard]] const Table* find_base_table(const Table& table) const noexcept;
  [[nodiscard]] bool is_one_group(const Table& table) const noexcept;
  void find_groups(const Table& table, const Table& base);
  void pair_by_position() noexcept;
  [[nodiscard]] bool pair_by_key(const Table& table, const Table& base,
                                 std::span<const std::uint32_t> keys);
  template <class Stream>
  [[nodiscard]] bool code_pairs(Stream& stream, Cell context);
  void align(const Table& table, const Table* base, TableView& view);

  const Frame* frame_ = nullptr;
  const Frame* baseline_ = nullptr;
  std::vector<const Table*> base_tables_;
  std::vector<std::uint32_t> pairs_;  ///< For each site, a row of the baseline's table, or `none`.
  std::uint32_t* rows_ = nullptr;     ///< Those of the table last paired.
  std::vector<Group> groups_;
  std::vector<std::uint32_t> base_starts_;
  std::vector<std::uint64_t> base_keys_;
  std::vector<KeyedRow> keyed_rows_;
  std::vector<Cell> aligned_cells_;
  ByteBuffer aligned_states_;
};

}  // namespace tightwire
