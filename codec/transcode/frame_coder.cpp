#include "codec/transcode/frame_coder.hpp"

#include <algorithm>

namespace tightwire {
namespace {

/// After this many baselines without a change, one symbol stands for a whole lane.
constexpr std::uint8_t calm_after = 3;
constexpr std::uint8_t very_calm_after = 12;

/// A trend is not carried further than this many times the span that it was seen over.
constexpr double greatest_ratio = 8;

double ratio_of(double elapsed, double before) noexcept {
  return before > 0 ? std::min(elapsed / before, greatest_ratio) : 0;
}

/// Moves each angle by whole periods to lie nearest its baseline, so that 359 to 1 is a small change.
void unwrap(const Lane& lane, std::size_t index, const TableView& view) noexcept {
  const std::int64_t period = lane.period;
  const Flag& gate = lane.model.gate;
  for (std::size_t row = 0; row < view.rows; ++row) {
    const std::size_t at = index * view.stride + row;
    const std::size_t gate_at = gate.column * view.stride + row;
    const bool has_both = gate.mask == 0 || (view.values[gate_at] & view.base_values[gate_at] & gate.mask) != 0;
    if (view.base_states[at] == cell_state::unpaired || !has_both) continue;
    const std::int64_t base = static_cast<std::int32_t>(view.base_values[at]);
    const std::int64_t change = static_cast<std::int32_t>(view.values[at]) - base;
    const std::int64_t nearest = base + ((change + period / 2) % period + period) % period - period / 2;
    if (std::abs(nearest) < std::int64_t{1} << 30) view.values[at] = static_cast<Cell>(nearest);
  }
}

void hold(std::size_t lane, const TableView& view) noexcept {
  const std::size_t first = lane * view.stride;
  if (view.stride == 1) {
    view.values[first] = view.base_values[first];
    view.trends[first] = 0;
    view.states[first] = cell_state::held;
    return;
  }
  for (std::size_t at = first; at < first + view.stride; at += 8) {
    std::memcpy(view.values + at, view.base_values + at, 8 * sizeof(Cell));
    std::memset(view.trends + at, 0, 8 * sizeof(Cell));
    std::memset(view.states + at, cell_state::held, 8);
  }
}

}  // namespace

template <class Stream>
bool FrameCoder<Stream>::code(const Plan& plan, Frame& frame, const History& history, std::size_t most_cells) {
  frame_ = &frame;
  baseline_ = history.baseline;
  text_size_ = reported_ = 0;
  failed_ = false;
  paces_.clear();
  pairing_.start(frame, baseline_);
  contents.start(baseline_ != nullptr ? history.memory : nullptr, history.packet);
  frame.age = baseline_ != nullptr ? history.age : 0;
  const auto age = static_cast<double>(frame.age);
  const Pace by_packets{age, baseline_ != nullptr ? ratio_of(age, static_cast<double>(baseline_->age)) : 0};

  std::uint32_t index = 0;
  for (; index < frame.tables.size() - (frame.has_exceptions ? 1 : 0); ++index) {
    if (!code_table(index, index == 0 ? by_packets : paces_[frame.tables[index].parent])) return false;
    if (!Stream::encodes && !add_children(plan, index, most_cells)) return false;
  }

  const Node& exceptions = plan.nodes[plan.exception_node];
  const Cell context = baseline_ != nullptr && baseline_->has_exceptions ? context::exceptions_after_some
                                                                         : context::exceptions_after_none;
  const Cell any = stream.symbol(frame.tables[0].node->first_context + context, frame.has_exceptions ? 1 : 0);
  if (any != 1) {
    report(exceptions, none);
    return any == 0;
  }
  const Cell count = code_count(stream, frame.tables.back().rows);
  if (!Stream::encodes && (!frame.add_table(exceptions, count, none, 0) || frame.cost() > most_cells)) return false;
  frame.has_exceptions = true;
  return code_table(index, by_packets);
}

template <class Stream>
bool FrameCoder<Stream>::code_table(std::uint32_t index, Pace pace) {
  Table& table = frame_->tables[index];
  const Node& node = *table.node;
  const TableCells cells = frame_->cells_of(table);
  TableView view{cells.values, cells.trends, cells.states, nullptr,      nullptr,
                 nullptr,      table.rows,   table.stride, pace.elapsed, pace.ratio};
  if (!pairing_.pair_next(stream, view)) return false;
  report(node, none);
  const std::uint8_t* const base_calm =
      pairing_.is_all_paired() ? baseline_->cells_of(*pairing_.base_table()).calm : nullptr;
  for (const std::uint32_t lane : node.order) {
    std::uint8_t calm = base_calm != nullptr ? base_calm[lane] : 0;
    if (!code_lane(table, lane, view, calm)) return false;
    cells.calm[lane] = base_calm != nullptr ? calm : 0;
    report(node, lane);
    if (lane == node.clock) read_clock(table, view);
  }
  paces_.push_back({view.elapsed, view.ratio});
  if (observer != nullptr) observer->on_table(*frame_, table, view);
  return !failed_;
}

template <class Stream>
[[gnu::always_inline]] inline bool FrameCoder<Stream>::code_lane(const Table& table, std::size_t index, const TableView& view, std::uint8_t& calm) {
  const Lane& lane = table.node->lanes[index];
  if (Stream::encodes && lane.period != 0) unwrap(lane, index, view);
  Cell flag = 1;
  if (calm >= calm_after) {
    const Cell context = calm >= very_calm_after ? context::very_calm : context::calm;
    flag = stream.symbol(lane.model.first_context + context,
                         Stream::encodes && is_unchanged(table, index, view) ? 0 : 1);
    if (flag > 1) return false;
  }
  bool changed = false;
  if (flag == 0) {
    hold(index, view);
  } else {
    changed = code_values(lane, index, view);
  }
  if (lane.text_column != none && !code_texts(lane, index, view, flag == 0, changed)) return false;
  calm = changed ? 0 : std::min<std::uint8_t>(calm + 1, very_calm_after);
  return true;
}

template <class Stream>
inline bool FrameCoder<Stream>::is_unchanged(const Table& table, std::size_t lane, const TableView& view) const noexcept {
  if (!same_cells(view.values + lane * view.stride, view.base_values + lane * view.stride, view.rows)) return false;
  if (table.node->lanes[lane].text_column == none) return true;
  for (std::size_t row = 0; row < view.rows; ++row) {
    if (!std::ranges::equal(frame_->text_of(table, lane, row), pairing_.base_text(lane, row))) return false;
  }
  return true;
}

template <class Stream>
inline bool FrameCoder<Stream>::code_values(const Lane& lane, std::size_t index, const TableView& view) {
  if constexpr (Stream::encodes) {
    stream.reserve(view.stride);
    Cell* const tokens = stream.tokens() + stream.size();
    Cell* const extras = stream.extras() + stream.size();
    stream.advance(view.rows);
    const bool changed = kernels_.encode(lane.model, index, view, tokens, extras);
    if (lane.recall) contents.use_memory(view.values + index * view.stride, tokens, extras, view.rows);
    return changed;
  } else {
    const WordSource words{this, [](void* self, Cell symbol) {
                             auto& coder = *static_cast<FrameCoder*>(self);
                             const std::optional<Cell> word = coder.contents.read_word(coder.stream, symbol);
                             coder.failed_ |= !word;
                             return word.value_or(0);
                           }};
    return kernels_.decode(lane.model, index, view, stream.model, stream.decoder, words);
  }
}

template <class Stream>
bool FrameCoder<Stream>::code_texts(const Lane& lane, std::size_t index, const TableView& view, bool unchanged, bool& changed) {
  ByteBuffer& all = frame_->text;
  for (std::size_t row = 0; row < view.rows; ++row) {
    const std::size_t length = view.values[index * view.stride + row];
    Cell& offset = view.values[lane.text_column * view.stride + row];
    text_size_ += length;
    if (text_size_ > max_text_size) return false;
    const Bytes old = pairing_.base_text(index, row);
    if constexpr (!Stream::encodes) {
      offset = unchanged ? frame_->add_text(old) : static_cast<Cell>(all.size());
      all.resize(offset + length);
    }
    if (offset + length > all.size()) return false;
    if (unchanged || length == 0) continue;
    const std::optional<TextMode> mode = contents.code_text(stream, lane, std::span(all).subspan(offset, length), old);
    if (!mode) return false;
    changed |= mode != TextMode::same;
  }
  return true;
}

template <class Stream>
void FrameCoder<Stream>::read_clock(Table& table, TableView& view) const noexcept {
  const std::size_t at = table.node->clock * view.stride;
  const Cell now = view.values[at];
  const Cell then = view.base_values[at];
  const double elapsed = table.node->clock_is_float
                             ? static_cast<double>(std::bit_cast<float>(now)) - static_cast<double>(std::bit_cast<float>(then))
                             : static_cast<std::int32_t>(now - then);
  const bool runs = view.base_states[at] != cell_state::unpaired && elapsed >= 0x1p-32 && elapsed <= 0x1p32;
  table.elapsed = view.elapsed = runs ? elapsed : 0;
  view.ratio = runs ? ratio_of(elapsed, pairing_.base_table()->elapsed) : 0;
}

template <class Stream>
bool FrameCoder<Stream>::add_children(const Plan& plan, std::uint32_t index, std::size_t most_cells) {
  const Table table = frame_->tables[index];
  const std::vector<Child>& children = table.node->children;
  for (std::uint32_t child = 0; child < children.size(); ++child) {
    const Child& link = children[child];
    const Cell* const counts = frame_->cells_of(table).values + std::size_t{link.rows.column} * table.stride;
    std::uint64_t rows = 0;
    for (std::size_t row = 0; row < table.rows; ++row) rows += link.rows_for(counts[row]);
    if (rows == 0) continue;
    if (rows > max_cells || !frame_->add_table(plan.nodes[link.node], rows, index, child) || frame_->cost() > most_cells) return false;
  }
  return true;
}

template <class Stream>
inline void FrameCoder<Stream>::report([[maybe_unused]] const Node& node, [[maybe_unused]] std::uint32_t lane) {
  if constexpr (Stream::encodes) {
    if (observer == nullptr) return;
    observer->on_tokens(node, lane, {stream.tokens() + reported_, stream.size() - reported_});
    reported_ = stream.size();
  }
}

template class FrameCoder<SymbolWriter>;
template class FrameCoder<SymbolReader>;

}  // namespace tightwire
