#pragma once

#include <memory>

#include "codec/transcode/frame.hpp"

namespace tightwire {

/// A table while a datagram is scanned or written. It has the slot columns too, which hold the
/// values that codecs map to lanes.
struct Sheet {
  const Node* node;
  Cell* cells;
  Cell* children;  ///< For each child of the node, its sheet's index, or 0 while it has none.
  std::uint32_t rows;
  std::uint32_t stride;
  std::uint32_t depth;
  std::uint32_t first_site;
  std::uint32_t next_row;        ///< The writer's place.
  std::uint32_t next_exception;  ///< Likewise.
};

/// One row of a sheet.
struct Row {
  Cell* first;
  std::size_t stride;

  [[nodiscard]] Cell& operator[](std::size_t column) const noexcept {
    return first[column * stride];
  }
  [[nodiscard]] bool holds(const Flag& flag) const noexcept {
    return ((*this)[flag.column] & flag.mask) == flag.match;
  }
  [[nodiscard]] bool is_open(const Flag& gate) const noexcept {
    return gate.mask == 0 || ((*this)[gate.column] & gate.mask) != 0;
  }
  void set(const Flag& flag) const noexcept { (*this)[flag.column] |= flag.match; }
};

/// Bytes that the rows do not account for (spec, "Exceptions").
struct Exception {
  /// The position of bytes that go before the row's own tag.
  static constexpr std::uint32_t leading = 0;

  std::uint32_t sheet;
  std::uint32_t row;
  std::uint32_t position;
  Cell offset;  ///< Into the frame's text.
  Cell length;
};

/// The sheets of one datagram. Sheets never move, but adding a row may move that sheet's cells.
class Sheets {
 public:
  Sheets();

  void clear() noexcept {
    sheets_.clear();
    exceptions.clear();
    used_ = 0;
    is_split = has_embedded_message = overruns_padding = false;
  }

  /// A sheet with no rows, or null past a limit. Its cells are zero from a column on.
  [[nodiscard]] Sheet* add(const Node& node, std::size_t stride, std::size_t depth,
                           std::size_t first_cleared) noexcept;

  /// The sheet for a child of `parent`, which is made if need be. Null past a limit.
  [[nodiscard]] Sheet* child_for_scan(const Plan& plan, Sheet& parent, std::size_t child) noexcept {
    const Cell index = parent.children[child];
    return index != 0 ? &sheets_[index] : add_child(plan, parent, child);
  }

  /// Adds a row of zeros. Its `first` is null past a limit.
  [[nodiscard]] Row add_row(Sheet& sheet) noexcept {
    if (sheet.rows == sheet.stride && !widen(sheet)) return {nullptr, 0};
    return {sheet.cells + sheet.rows++, sheet.stride};
  }

  /// The root's sheet with no rows, for scanning.
  [[nodiscard]] Sheet* add_root(const Node& node) noexcept { return add(node, 1, 0, 0); }

  [[nodiscard]] Sheet& operator[](std::size_t index) noexcept { return sheets_[index]; }
  [[nodiscard]] std::uint32_t index_of(const Sheet& sheet) const noexcept {
    return static_cast<std::uint32_t>(&sheet - sheets_.data());
  }

  std::vector<Exception> exceptions;
  /// The game will merge an exception into a modelled message, so quaternions stay exact, and so do
  /// cells and the rules that could make an absent field appear.
  bool is_split = false;
  bool has_embedded_message = false;
  bool overruns_padding = false;  ///< A record is longer than its `pad_to`.

 private:
  [[nodiscard]] Cell* take(std::size_t count) noexcept;
  void clear_from(Cell* first) noexcept;
  [[nodiscard]] Sheet* add_child(const Plan& plan, Sheet& parent, std::size_t child) noexcept;
  [[nodiscard]] bool widen(Sheet& sheet) noexcept;

  std::vector<Sheet> sheets_;
  std::unique_ptr<Cell[]> arena_;  // NOLINT(*-avoid-c-arrays): a vector would touch every page.
  std::size_t used_ = 0;
};

}  // namespace tightwire
