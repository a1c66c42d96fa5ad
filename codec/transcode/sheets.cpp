#include "codec/transcode/sheets.hpp"

#include <algorithm>

namespace tightwire {
namespace {

/// A list starts with room for this many rows and then doubles, so no datagram within `max_cells`
/// needs more than this many times that.
constexpr std::size_t first_list_stride = 8;
constexpr std::size_t arena_size = first_list_stride * max_cells;

}  // namespace

Sheets::Sheets() : arena_(new Cell[arena_size]) { sheets_.reserve(max_tables); }

Cell* Sheets::take(std::size_t count) noexcept {
  if (count > arena_size - used_) return nullptr;
  used_ += count;
  return &arena_[used_ - count];
}

Sheet* Sheets::add(const Node& node, std::size_t stride, std::size_t depth) noexcept {
  if (sheets_.size() == max_tables || depth >= max_depth) return nullptr;
  Cell* const cells = take(node.columns * stride + node.children.size());
  if (cells == nullptr) return nullptr;
  Cell* const children = cells + node.columns * stride;
  std::fill_n(children, node.children.size(), 0);
  return &sheets_.emplace_back(Sheet{&node, cells, children, 0, static_cast<std::uint32_t>(stride),
                                     static_cast<std::uint32_t>(depth), 0, 0, none});
}

Sheet* Sheets::zeroed(Sheet* sheet) noexcept {
  if (sheet != nullptr) std::fill(sheet->cells, sheet->children, 0);
  return sheet;
}

Sheet* Sheets::add_child(const Plan& plan, Sheet& parent, std::size_t child) noexcept {
  const Child& link = parent.node->children[child];
  const std::size_t stride = link.rows.mask == 0 ? first_list_stride : 1;
  Sheet* const sheet = zeroed(add(plan.nodes[link.node], stride, parent.depth + 1));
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
