#include "codec/transcode/sheets.hpp"

#include <algorithm>

namespace tightwire {
namespace {

/// A list starts with room for this many rows and then doubles, so no datagram within `max_cells`
/// needs more than this many times that.
constexpr std::size_t first_list_stride = 8;
constexpr std::size_t cleared_at_once = 16;
constexpr std::size_t arena_size = first_list_stride * max_cells;

}  // namespace

Sheets::Sheets() : arena_(new Cell[arena_size + cleared_at_once]) { sheets_.reserve(max_tables); }

inline Cell* Sheets::take(std::size_t count) noexcept {
  if (count > arena_size - used_) return nullptr;
  used_ += count;
  return &arena_[used_ - count];
}

Sheet* Sheets::add(const Node& node, std::size_t stride, std::size_t depth,
                   std::size_t first_cleared) noexcept {
  if (sheets_.size() == max_tables || depth >= max_depth) return nullptr;
  Cell* const cells = take(node.columns * stride + node.children.size());
  if (cells == nullptr) return nullptr;
  Cell* const children = cells + node.columns * stride;
  Sheet& sheet = sheets_.emplace_back();
  sheet.node = &node;
  sheet.cells = cells;
  sheet.children = children;
  sheet.stride = static_cast<std::uint32_t>(stride);
  sheet.depth = static_cast<std::uint32_t>(depth);
  sheet.next_exception = none;
  clear_from(cells + first_cleared * stride);
  return &sheet;
}

/// Up to the end of what is taken, and a little beyond. A call to `memset` costs a small sheet
/// more.
inline void Sheets::clear_from(Cell* first) noexcept {
  const Cell* const end = &arena_[used_];
  std::fill_n(first, cleared_at_once, 0);
  if (first + cleared_at_once < end) std::fill_n(first, end - first, 0);
}

Sheet* Sheets::add_child(const Plan& plan, Sheet& parent, std::size_t child) noexcept {
  const Child& link = parent.node->children[child];
  // A layout's records are mostly alone, and a message's elements seldom.
  const bool is_list = link.rows.mask == 0 && parent.node->kind != NodeKind::layout;
  const std::size_t stride = is_list ? first_list_stride : 1;
  Sheet* const sheet = add(plan.nodes[link.node], stride, parent.depth + 1, 0);
  if (sheet != nullptr) parent.children[child] = index_of(*sheet);
  return sheet;
}

bool Sheets::widen(Sheet& sheet) noexcept {
  const std::size_t stride = std::max(std::size_t{2} * sheet.stride, first_list_stride);
  Cell* const cells = take(sheet.node->columns * stride);
  if (cells == nullptr) return false;
  std::fill_n(cells, sheet.node->columns * stride, 0);
  copy_columns(cells, stride, sheet.cells, sheet.stride, sheet.node->columns);
  sheet.cells = cells;
  sheet.stride = static_cast<std::uint32_t>(stride);
  return true;
}

}  // namespace tightwire
