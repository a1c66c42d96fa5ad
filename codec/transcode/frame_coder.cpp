#include "codec/transcode/frame_coder.hpp"

#include <algorithm>

namespace tightwire {
namespace {

/// A trend is not carried further than this many times the span that it was seen over.
constexpr double greatest_ratio = 8;

double ratio_of(double elapsed, double before) noexcept {
  return before > 0 ? std::min(elapsed / before, greatest_ratio) : 0;
}

/// Moves each angle by whole periods to lie nearest its baseline, so that 359 to 1 is a small
/// change.
void unwrap(const Lane& lane, std::size_t index, const TableView& view) noexcept {
  const std::int64_t period = lane.period;
  const Flag& gate = lane.model.gate;
  for (std::size_t row = 0; row < view.rows; ++row) {
    const std::size_t at = index * view.stride + row;
    const std::size_t gate_at = gate.column * view.stride + row;
    const bool has_both =
        gate.mask == 0 || (view.values[gate_at] & view.base_values[gate_at] & gate.mask) != 0;
    if (view.base_states[at] == cell_state::unpaired || !has_both) continue;
    const std::int64_t base = static_cast<std::int32_t>(view.base_values[at]);
    const std::int64_t change = static_cast<std::int32_t>(view.values[at]) - base;
    const std::int64_t nearest =
        base + ((change + period / 2) % period + period) % period - period / 2;
    if (std::abs(nearest) < std::int64_t{1} << 30) view.values[at] = static_cast<Cell>(nearest);
  }
}

/// Takes eight lanes at a time, and so reads a little past the last.
bool has_very_calm(const std::uint8_t* calm, std::size_t lanes) noexcept {
  constexpr std::uint64_t ones = 0x0101010101010101;
  std::uint64_t tops = 0;
  for (std::size_t lane = 0; lane < lanes; lane += 8) {
    const auto spare_bits = static_cast<unsigned>(8 * (8 - std::min<std::size_t>(8, lanes - lane)));
    // No count is higher, so only that one carries into its byte's top bit.
    tops |= (load<std::uint64_t>(calm + lane) << spare_bits) + (128 - very_calm_after) * ones;
  }
  return (tops & 128 * ones) != 0;
}

bool is_settled(const TableView& view, std::size_t lanes) noexcept {
  Cell changes = 0;
  if (view.stride == 1) {
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      changes |= (view.values[lane] ^ view.base_values[lane]) &
                 (view.base_calm[lane] == very_calm_after ? none : 0);
    }
    return changes == 0;
  }
  for (std::size_t lane = 0, at = 0; lane < lanes; ++lane, at += view.stride) {
    if (view.base_calm[lane] == very_calm_after &&
        !same_cells(view.values + at, view.base_values + at, view.rows))
      return false;
  }
  return true;
}

}  // namespace

template <class Stream>
bool FrameCoder<Stream>::code(const Plan& plan, Frame& frame, const History& history,
                              std::size_t most_cells) {
  frame_ = &frame;
  baseline_ = history.baseline;
  text_size_ = reported_ = 0;
  failed_ = false;
  paces_.clear();
  pairing_.start(frame, baseline_);
  contents.start(baseline_ != nullptr ? history.memory : nullptr, history.packet);
  frame.age = baseline_ != nullptr ? history.age : 0;
  const auto age = static_cast<double>(frame.age);
  const Pace by_packets{
      age, baseline_ != nullptr ? ratio_of(age, static_cast<double>(baseline_->age)) : 0};

  std::uint32_t index = 0;
  for (; index < frame.tables.size() - (frame.has_exceptions ? 1 : 0); ++index) {
    if (!code_table(index, index == 0 ? by_packets : paces_[frame.tables[index].parent]))
      return false;
    if (!Stream::encodes && !add_children(plan, index, most_cells)) return false;
  }

  const Node& exceptions = plan.nodes[plan.exception_node];
  const Cell context = baseline_ != nullptr && baseline_->has_exceptions
                           ? context::exceptions_after_some
                           : context::exceptions_after_none;
  const Cell any =
      stream.symbol(frame.tables[0].node->first_context + context, frame.has_exceptions ? 1 : 0);
  if (any != 1) {
    report(exceptions, none);
    return any == 0;
  }
  const Cell count = code_count(stream, frame.tables.back().rows);
  if (!Stream::encodes &&
      (!frame.add_table(exceptions, count, none, 0) || frame.cost() > most_cells))
    return false;
  frame.has_exceptions = true;
  return code_table(index, by_packets);
}

template <class Stream>
bool FrameCoder<Stream>::code_table(std::uint32_t index, const Pace& pace) {
  Table& table = frame_->tables[index];
  const Node& node = *table.node;
  const TableCells cells = frame_->cells_of(table);
  TableView view{cells.values, cells.trends, cells.states, cells.calm,
                 room_for(classes_, std::size_t{node.lane_count} * table.stride)};
  view.rows = table.rows;
  view.stride = table.stride;
  view.elapsed = pace.elapsed;
  view.ratio = pace.ratio;
  if (!pairing_.pair_next(stream, view)) return false;
  if constexpr (Stream::encodes) {
    for (const std::uint32_t lane : node.periodic_lanes) unwrap(node.lanes[lane], lane, view);
  }
  if (view.base_calm != nullptr && has_very_calm(view.base_calm, node.lane_count)) {
    const Cell settled =
        stream.symbol(node.first_context + context::settled,
                      Stream::encodes && is_settled(view, node.lane_count) ? 1 : 0);
    if (settled > 1) return false;
    view.is_settled = settled == 1;
  }
  report(node, none);
  if constexpr (Stream::encodes) stream.reserve(node.lane_count * (view.stride + 1));

  const LaneModel* next = node.schedule.data();
  for (const std::uint32_t end : node.run_ends) {
    const LaneModel* const last = node.schedule.data() + end;
    if (next->is_text) {
      if (!code_text_lane(table, *next, view)) return false;
      report(node, next->lane);
    } else if (observer == nullptr) {
      (void)code_lanes(next, last, view);
    } else {
      for (; next != last; ++next) {
        (void)code_lanes(next, next + 1, view);
        report(node, next->lane);
      }
    }
    if (last[-1].lane == node.clock) read_clock(table, view);
    next = last;
  }
  paces_.push_back({view.elapsed, view.ratio});
  if constexpr (Stream::encodes) {
    if (observer != nullptr) observer->on_table(*frame_, table, view);
  }
  return !failed_;
}

/// Returns whether the last lane was sent as unchanged.
template <class Stream>
inline bool FrameCoder<Stream>::code_lanes(const LaneModel* first, const LaneModel* last,
                                           const TableView& view) {
  if constexpr (Stream::encodes) {
    TokenSink sink{stream.tokens() + stream.size(), stream.extras() + stream.size(), &contents,
                   [](void* self, Cell value, Cell& token, Cell& extra) {
                     static_cast<ContentCoder*>(self)->write_word(value, token, extra);
                   }};
    const bool skipped = kernels_.encode(first, last, view, sink);
    stream.advance(static_cast<std::size_t>(sink.tokens - stream.tokens()) - stream.size());
    return skipped;
  } else {
    const TokenSource source{stream.model, stream.decoder, this, [](void* self, Cell symbol) {
                               auto& coder = *static_cast<FrameCoder*>(self);
                               const std::optional<Cell> word =
                                   coder.contents.read_word(coder.stream, symbol);
                               coder.failed_ |= !word;
                               return word.value_or(0);
                             }};
    return kernels_.decode(first, last, view, source);
  }
}

template <class Stream>
bool FrameCoder<Stream>::code_text_lane(const Table& table, const LaneModel& model,
                                        TableView& view) {
  const std::size_t index = model.lane;
  const Lane& lane = table.node->lanes[index];
  if constexpr (Stream::encodes) {
    for (std::size_t row = 0; row < view.rows && !view.texts_differ; ++row) {
      view.texts_differ =
          !std::ranges::equal(frame_->text_of(table, index, row), pairing_.base_text(index, row));
    }
  }
  const bool unchanged = code_lanes(&model, &model + 1, view);
  view.texts_differ = false;
  view.calm[index] = std::min<std::uint8_t>(view.calm[index], very_calm_after - 1);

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
    const std::optional<TextMode> mode =
        contents.code_text(stream, lane, std::span(all).subspan(offset, length), old);
    if (!mode) return false;
    if (mode != TextMode::same) view.calm[index] = 0;
  }
  if constexpr (Stream::encodes) stream.reserve(table.node->lane_count * (view.stride + 1));
  return true;
}

template <class Stream>
void FrameCoder<Stream>::read_clock(Table& table, TableView& view) const noexcept {
  const std::size_t at = table.node->clock * view.stride;
  const Cell now = view.values[at];
  const Cell then = view.base_values[at];
  const double elapsed = table.node->clock_is_float
                             ? static_cast<double>(std::bit_cast<float>(now)) -
                                   static_cast<double>(std::bit_cast<float>(then))
                             : static_cast<std::int32_t>(now - then);
  const bool runs =
      view.base_states[at] != cell_state::unpaired && elapsed >= 0x1p-32 && elapsed <= 0x1p32;
  table.elapsed = view.elapsed = runs ? elapsed : 0;
  view.ratio = runs ? ratio_of(elapsed, pairing_.base_table()->elapsed) : 0;
}

template <class Stream>
bool FrameCoder<Stream>::add_children(const Plan& plan, std::uint32_t index,
                                      std::size_t most_cells) {
  const Table& table = frame_->tables[index];
  const Node& node = *table.node;
  const std::span<const Flag> children = node.child_rows;
  const std::size_t table_rows = table.rows;
  const std::size_t stride = table.stride;
  const Cell* values = frame_->cells_of(table).values;
  for (std::uint32_t child = 0; child < children.size(); ++child) {
    const Flag& link = children[child];
    const Cell* const counts = values + link.column * stride;
    std::uint64_t rows = link.rows_for(counts[0]);
    for (std::size_t row = 1; row < table_rows; ++row) rows += link.rows_for(counts[row]);
    if (rows == 0) continue;
    if (rows > max_cells ||
        !frame_->add_table(plan.nodes[node.children[child].node], rows, index, child) ||
        frame_->cost() > most_cells)
      return false;
    values = frame_->cells_of(frame_->tables[index]).values;  // Both have moved.
  }
  return true;
}

template <class Stream>
inline void FrameCoder<Stream>::report(const Node& node, std::uint32_t lane) {
  if (observer == nullptr) return;
  if constexpr (Stream::encodes) {
    observer->on_tokens(node, lane, {stream.tokens() + reported_, stream.size() - reported_});
    reported_ = stream.size();
  } else {
    observer->on_read(node, lane, stream.decoder);
  }
}

template class FrameCoder<SymbolWriter>;
template class FrameCoder<SymbolReader>;

}  // namespace tightwire
