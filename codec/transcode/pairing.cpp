#include "codec/transcode/pairing.hpp"

#include <algorithm>

namespace tightwire {
namespace {

/// For a table whose rows lie just as its baseline's do.
void share_cells(const TableCells& base, TableView& view) noexcept {
  view.base_values = base.values;
  view.base_trends = base.trends;
  view.base_states = base.states;
}

}  // namespace

template <class Stream>
bool Pairing::pair_next(Stream& stream, TableView& view) {
  const Table& table = frame_->tables[base_tables_.size()];
  const Table* const base = find_base_table(table);
  base_tables_.push_back(base);
  rows_ = room_for(pairs_, std::size_t{table.first_site} + table.rows) + table.first_site;
  if (base == nullptr) {
    std::fill_n(rows_, table.rows, none);
    align(table, base, view);
    return true;
  }
  const std::span<const std::uint32_t> keys =
      table.parent == none ? std::span<const std::uint32_t>()
                           : frame_->tables[table.parent].node->children[table.child].key_lanes;
  if (keys.empty() && table.rows == 1 && base->rows == 1 && is_one_group(table)) {
    rows_[0] = 0;
    const TableCells from = baseline_->cells_of(*base);
    view.base_calm = from.calm;
    share_cells(from, view);
    return true;
  }
  find_groups(table, *base);
  pair_by_position();
  if (!keys.empty()) {
    const Cell map = table.node->first_context;
    const bool moved = Stream::encodes && pair_by_key(table, *base, keys);
    const Cell reordered = stream.symbol(map + context::reordered, moved ? 1 : 0);
    if (reordered > 1 || (reordered == 1 && !code_pairs(stream, map + context::pairing)))
      return false;
  }
  align(table, base, view);
  return true;
}

template bool Pairing::pair_next(SymbolWriter&, TableView&);
template bool Pairing::pair_next(SymbolReader&, TableView&);

inline const Table* Pairing::find_base_table(const Table& table) const noexcept {
  if (baseline_ == nullptr) return nullptr;
  if (base_tables_.empty()) return baseline_->tables.data();
  if (table.parent == none) return baseline_->has_exceptions ? &baseline_->tables.back() : nullptr;
  const Table* const parent = base_tables_[table.parent];
  if (parent == nullptr) return nullptr;
  const auto children =
      std::span(baseline_->tables).subspan(parent->first_child, parent->child_count);
  if (!children.empty() && children[0].child == table.child) return children.data();
  const auto found = std::ranges::lower_bound(children, table.child, {}, &Table::child);
  return found != children.end() && found->child == table.child ? &*found : nullptr;
}

/// Whether all of a table's rows, and all of its baseline's, belong to one pair of parent rows.
inline bool Pairing::is_one_group(const Table& table) const noexcept {
  if (table.parent == none) return true;
  const Table& parent = frame_->tables[table.parent];
  return parent.rows == 1 && base_tables_[table.parent]->rows == 1 &&
         pairs_[parent.first_site] == 0;
}

void Pairing::find_groups(const Table& table, const Table& base) {
  groups_.clear();
  if (is_one_group(table)) {
    groups_.push_back({0, table.rows, 0, base.rows});
    return;
  }
  const Table* const parent = &frame_->tables[table.parent];
  const Table& base_parent = *base_tables_[table.parent];
  const Child& link = parent->node->children[table.child];
  const auto rows_of = [&](const Frame& frame, const Table& owner, std::size_t row) {
    return link.rows.rows_for(
        frame.cells_of(owner).values[std::size_t{link.rows.column} * owner.stride + row]);
  };
  // The limits matter only for a plan whose counts the scanner does not keep true.
  std::uint32_t* const starts = room_for(base_starts_, std::size_t{base_parent.rows} + 1);
  for (std::uint32_t row = 0; row < base_parent.rows; ++row) {
    starts[row + 1] =
        starts[row] + std::min(rows_of(*baseline_, base_parent, row), base.rows - starts[row]);
  }
  std::uint32_t first = 0;
  for (std::uint32_t row = 0; row < parent->rows; ++row) {
    const std::uint32_t left = table.rows - first;
    const std::uint32_t count =
        row + 1 == parent->rows ? left : std::min(rows_of(*frame_, *parent, row), left);
    const std::uint32_t pair = pairs_[parent->first_site + row];
    groups_.push_back(pair == none
                          ? Group{first, count, 0, 0}
                          : Group{first, count, starts[pair], starts[pair + 1] - starts[pair]});
    first += count;
  }
}

void Pairing::pair_by_position() noexcept {
  for (const Group group : groups_) {
    for (std::uint32_t i = 0; i < group.count; ++i) {
      rows_[group.first + i] = i < group.base_count ? group.base_first + i : none;
    }
  }
}

/// Returns whether any row's counterpart is not the one at its position.
bool Pairing::pair_by_key(const Table& table, const Table& base,
                          std::span<const std::uint32_t> keys) {
  const auto is_unchanged = [&](std::size_t lane) {
    return table.node->lanes[lane].text_column == none &&
           same_cells(frame_->cells_of(table).values + lane * table.stride,
                      baseline_->cells_of(base).values + lane * base.stride, table.rows);
  };
  if (groups_.size() == 1 && groups_[0].base_count == base.rows && table.rows <= base.rows &&
      std::ranges::all_of(keys, is_unchanged)) {
    return false;
  }

  keyed_rows_.clear();
  base_keys_.resize(base.rows);
  for (std::uint32_t row = 0; row < base.rows; ++row)
    base_keys_[row] = baseline_->hash_row(0, base, keys, row);
  const auto search = [&](std::uint64_t key, const Group& group) {
    if (keyed_rows_.empty()) {
      for (std::uint32_t row = 0; row < base.rows; ++row)
        keyed_rows_.push_back({base_keys_[row], row});
      std::ranges::sort(keyed_rows_);
    }
    const auto found = std::ranges::lower_bound(keyed_rows_, KeyedRow{key, group.base_first});
    const bool matches = found != keyed_rows_.end() && found->key == key &&
                         found->row < group.base_first + group.base_count;
    return matches ? found->row : none;
  };

  bool moved = false;
  for (const Group& group : groups_) {
    std::uint32_t expected = group.base_first;
    for (std::uint32_t row = group.first; group.base_count != 0 && row < group.first + group.count;
         ++row) {
      const std::uint64_t key = frame_->hash_row(0, table, keys, row);
      const bool in_step =
          expected < group.base_first + group.base_count && base_keys_[expected] == key;
      const std::uint32_t pair = in_step ? expected : search(key, group);
      moved |= pair != rows_[row];
      rows_[row] = pair;
      if (pair != none) expected = pair + 1;
    }
  }
  return moved;
}

template <class Stream>
bool Pairing::code_pairs(Stream& stream, Cell context) {
  for (const Group& group : groups_) {
    std::uint32_t expected = group.base_first;
    for (std::uint32_t row = group.first; group.base_count != 0 && row < group.first + group.count;
         ++row) {
      std::uint32_t& pair = rows_[row];
      const Cell distance = pair < expected ? expected - pair : pair - expected;
      const Cell length = stream.symbol(
          context, pair == none ? symbol::hold : static_cast<Cell>(std::bit_width(distance)));
      if (length == symbol::hold) {
        pair = none;
        continue;
      }
      if (length > symbol::last_class) return false;
      const Cell top = length == 0 ? 0 : Cell{1} << (length - 1);
      const Cell extra =
          stream.bits(length, length == 0 ? 0 : (distance ^ top) << 1 | (pair < expected ? 1 : 0));
      pair = (extra & 1) != 0 ? expected - (top | extra >> 1) : expected + (top | extra >> 1);
      if (pair - group.base_first >= group.base_count) return false;
      expected = pair + 1;
    }
  }
  return true;
}

void Pairing::align(const Table& table, const Table* base, TableView& view) {
  std::uint32_t displaced = 0;
  std::uint32_t highest = 0;
  for (std::uint32_t row = 0; row < table.rows; ++row) {
    displaced |= rows_[row] ^ row;
    highest = std::max(highest, rows_[row]);
  }
  const TableCells from = base != nullptr ? baseline_->cells_of(*base) : TableCells{};
  view.base_calm = highest != none ? from.calm : nullptr;
  if (base != nullptr && displaced == 0 && base->stride == table.stride) {
    share_cells(from, view);
    return;
  }

  const std::size_t count = std::size_t{table.node->lane_count} * table.stride;
  Cell* const values = room_for(aligned_cells_, 2 * count);
  Cell* const trends = values + count;
  std::uint8_t* const states = room_for(aligned_states_, count);
  std::fill_n(values, 2 * count, 0);
  std::fill_n(states, count, cell_state::unpaired);
  for (std::size_t lane = 0; base != nullptr && lane < table.node->lane_count; ++lane) {
    const std::uint32_t* const pairs = rows_;
    const std::size_t to = lane * table.stride;
    const std::size_t base_at = lane * base->stride;
    for (std::size_t row = 0, rows = table.rows; row < rows; ++row) {
      const std::size_t pair = pairs[row];
      if (pair == none) continue;
      values[to + row] = from.values[base_at + pair];
      trends[to + row] = from.trends[base_at + pair];
      states[to + row] = from.states[base_at + pair];
    }
  }
  view.base_values = values;
  view.base_trends = trends;
  view.base_states = states;
}

}  // namespace tightwire
