#include "codec/transcode/frame.hpp"

#include <algorithm>

namespace tightwire {
namespace {

/// The calm counts are read eight at a time.
constexpr std::size_t overread_cells = 2;

std::uint64_t mix(std::uint64_t hash, std::uint64_t value) noexcept {
  return std::rotl((hash ^ value) * 0x9E3779B97F4A7C15, 29) + 1;
}

}  // namespace

bool Frame::add_table(const Node& node, std::size_t rows, std::uint32_t parent,
                      std::uint32_t child) {
  if (rows > max_cells || tables.size() == max_tables) return false;
  cost_ += cost_of(node, rows);
  if (cost_ > max_cells) return false;
  const std::size_t stride = stride_for(rows);
  Table& table = tables.emplace_back();
  table.node = &node;
  table.rows = static_cast<std::uint32_t>(rows);
  table.stride = static_cast<std::uint32_t>(stride);
  table.parent = parent;
  table.child = child;
  table.first_site = static_cast<std::uint32_t>(sites_);
  table.offset = static_cast<std::uint32_t>(cells_used_);
  sites_ += rows;
  cells_used_ +=
      (node.kept_columns + node.lane_count) * stride + (node.lane_count * (stride + 1) + 3) / 4;
  room_for(cells_, cells_used_ + overread_cells);
  if (parent == none) return true;
  Table& owner = tables[parent];
  if (owner.child_count++ == 0) owner.first_child = static_cast<std::uint32_t>(tables.size() - 1);
  table.is_in_list = owner.is_in_list || (owner.node->kind == NodeKind::message &&
                                          owner.node->children[child].rows.mask == 0);
  return true;
}

std::uint64_t Frame::hash_row(std::uint64_t hash, const Table& table,
                              std::span<const std::uint32_t> lanes,
                              std::size_t row) const noexcept {
  for (const std::size_t lane : lanes) {
    hash = mix(hash, cells_[table.offset + lane * table.stride + row]);
    if (table.node->lanes[lane].text_column == none) continue;
    for (const std::uint8_t byte : text_of(table, lane, row)) hash = mix(hash, byte);
  }
  return hash;
}

std::uint64_t Frame::stream() const noexcept {
  std::uint64_t hash = 0;
  for (const Table& table : tables) {
    if (table.is_in_list) continue;
    const Node* const owner = table.parent != none ? tables[table.parent].node : nullptr;
    if (owner != nullptr && owner->children[table.child].is_stream) {
      hash = mix(hash, std::uint64_t{owner->index} << 32 | table.child);
    }
    hash = hash_row(hash, table, table.node->stream_lanes, 0);
  }
  return hash;
}

std::size_t Frame::weight() const noexcept {
  std::size_t weight = 128;
  for (const Table& table : tables) {
    const Node& node = *table.node;
    weight += 64 + std::size_t{10} * node.kept_columns * table.stride;
    if (node.kept_columns == node.lane_count) continue;
    for (std::size_t lane = 0; lane < node.lane_count; ++lane) {
      if (node.lanes[lane].text_column == none) continue;
      for (std::size_t row = 0; row < table.rows; ++row) weight += text_of(table, lane, row).size();
    }
  }
  return weight;
}

void Frame::forget_history() noexcept {
  age = 0;
  for (Table& table : tables) {
    const TableCells cells = cells_of(table);
    const std::size_t lane_cells = std::size_t{table.node->lane_count} * table.stride;
    std::fill_n(cells.trends, lane_cells, 0);
    std::fill_n(cells.states, lane_cells, cell_state::was_fresh);
    std::fill_n(cells.calm, table.node->lane_count, 0);
    table.elapsed = 0;
  }
}

void Frame::trim(std::size_t slack) {
  if (memory_used() <=
      slack + 4 * (cells_used_ * sizeof(Cell) + tables.size() * sizeof(Table) + text.size()))
    return;
  cells_.resize(cells_used_ + overread_cells);
  cells_.shrink_to_fit();
  tables.shrink_to_fit();
  text.shrink_to_fit();
}

void Frame::prefetch() const noexcept {
  constexpr std::size_t cells_in_a_line = 16;
  constexpr std::size_t most_cells = 1024;  // The hardware follows on from there.
  asm volatile("");  // Or g++ finds that this function does nothing, and drops the call.
  __builtin_prefetch(tables.data());
  const std::size_t count = std::min(cells_used_, most_cells);
  for (std::size_t i = 0; i < count; i += cells_in_a_line) __builtin_prefetch(&cells_[i]);
}

}  // namespace tightwire
