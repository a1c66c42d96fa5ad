#include "codec/transcode/column_kernels.hpp"

#include "codec/transcode/cell_context.hpp"

namespace tightwire::TIGHTWIRE_VARIANT {
namespace {

/// What both ends know about a pack of cells before their values.
template <class P>
class Forecast {
 public:
  using Cells = P::Cells;
  using Reals = P::Reals;
  using Mask = decltype(Cells{} == Cells{});

  [[gnu::always_inline]] Forecast(const LaneModel& model, std::size_t lane, const TableView& view, std::size_t row)
      : view_(view), row_(row), at_(lane * view.stride + row) {
    const Cells past = P::load_bytes(view.base_states + at_);
    base = load<Cells>(view.base_values + at_);
    fresh = past == cell_state::unpaired;
    open = Cells{} == 0;
    if (model.gate.mask != 0) {
      const Cells gate = cells(view.values, model.gate.column) & model.gate.mask;
      open = gate != 0;
      fresh = fresh | (gate != (cells(view.base_values, model.gate.column) & model.gate.mask));
    }
    predict(model, past >> cell_state::choice_shift);
    choose_context(model, past & cell_state::class_mask);
  }

  /// Stores the values with their trends and states. Returns which differ from the baseline.
  [[gnu::always_inline]] Cells keep(Cells value) const {
    const Cells change = value - base;
    const Cells miss_of_hold = magnitude(change);
    const Cells miss_of_half = magnitude(change - Cells(P::as_signed(carried_) >> 1));
    const Cells miss_of_full = magnitude(change - carried_);
    const Cells miss_so_far = miss_of_half < miss_of_hold ? miss_of_half : miss_of_hold;
    Cells choice = miss_of_half < miss_of_hold ? splat<Cells>(1U << cell_state::choice_shift) : Cells{};
    choice = miss_of_full < miss_so_far ? splat<Cells>(2U << cell_state::choice_shift) : choice;

    Cells state = change == 0 ? Cells{} : choice + 1 + P::bit_length(magnitude(value - prediction));
    state = fresh ? splat<Cells>(cell_state::was_fresh) : state;
    store(view_.values + at_, value);
    store(view_.trends + at_, fresh ? Cells{} : change);
    P::store_bytes(view_.states + at_, open ? state : Cells{});
    return P::indexes() < static_cast<Cell>(view_.rows - row_) ? change : Cells{};
  }

  static Cells magnitude(Cells cells) { return P::as_signed(cells) < 0 ? 0 - cells : cells; }

  Cells base, prediction, context;
  Mask open;   ///< The cell has a value.
  Mask fresh;  ///< The baseline says nothing about it.

 private:
  [[nodiscard]] Cells cells(const Cell* table, std::size_t lane) const {
    return load<Cells>(table + lane * view_.stride + row_);
  }

  [[nodiscard]] Cells classes(const std::uint8_t* table, std::size_t lane) const {
    return P::load_bytes(table + lane * view_.stride + row_) & cell_state::class_mask;
  }

  [[gnu::always_inline]] void predict(const LaneModel& model, Cells choice) {
    const Reals carried = P::from_integer(load<Cells>(view_.base_trends + at_)) * view_.ratio;
    carried_ = round_to_cell<P>(carried);
    const Reals index = P::from_integer(choice);
    Reals change = carried * (index == 0 ? splat<Reals>(model.trend[0])
                                         : (index == 1 ? splat<Reals>(model.trend[1]) : splat<Reals>(model.trend[2])));
    if (model.sibling != none) {
      const Cells now = cells(view_.values, model.sibling);
      const Cells then = model.from_zero ? Cells{} : cells(view_.base_values, model.sibling);
      change += P::from_integer(now - then) * model.sibling_change +
                P::from_integer(cells(view_.base_trends, model.sibling)) * (model.sibling_trend * view_.ratio) +
                P::from_integer(now + then) * (model.sibling_rate * view_.elapsed);
    }
    prediction = fresh ? Cells{} : round_to_cell<P>(change) + (model.from_zero ? Cells{} : base);
  }

  [[gnu::always_inline]] void choose_context(const LaneModel& model, Cells own) {
    const bool has_near = model.near != none;
    Cells index = cell_context<P>(model, own, has_near ? classes(view_.states, model.near) : own,
                                  has_near ? classes(view_.base_states, model.near) : own,
                                  model.far != none ? classes(view_.states, model.far) : own);
    index = fresh ? splat<Cells>(context::fresh) : index;
    context = open ? index + model.first_context : splat<Cells>(context::plain);
  }

  const TableView& view_;
  std::size_t row_, at_;
  Cells carried_;  ///< The baseline's trend over the time since.
};

template <class P>
[[gnu::always_inline]] inline bool encode_packs(const LaneModel& model, std::size_t lane, const TableView& view, Cell* tokens, Cell* extras) {
  using Cells = P::Cells;
  Cells changes{};
  std::size_t row = 0;
  do {
    const Forecast<P> forecast(model, lane, view, row);
    const Cells value = forecast.open ? load<Cells>(view.values + lane * view.stride + row) : Cells{};

    // From the last resort to the first choice. `code` is a token without its context.
    const Cells residual = value - forecast.prediction;
    const Cells size = Forecast<P>::magnitude(residual);
    const Cells length = P::bit_length(size);
    Cells code = length << token::count_shift | length;
    Cells extra = (size ^ splat<Cells>(1U) << ((length - 1) & 31)) << 1 | residual >> 31;
    if (model.width != none) {
      code = forecast.fresh ? splat<Cells>(model.width << token::count_shift | symbol::literal) : code;
      extra = forecast.fresh ? (value - model.low) & static_cast<Cell>(low_bits(model.width)) : extra;
    }
    for (Cell i = model.constant_count; i-- > 0;) {
      code = value == model.constants[i] ? splat<Cells>(symbol::first_constant + i) : code;
    }
    code = (value == forecast.base) & !forecast.fresh ? splat<Cells>(symbol::hold) : code;
    code = forecast.open ? code : Cells{};
    store(tokens + row, forecast.context << token::context_shift | code);
    store(extras + row, code >> token::count_shift == 0 ? Cells{} : extra);
    changes |= forecast.keep(value);
    row += P::width;
  } while (row < view.rows);
  return P::any(changes);
}

/// Reads a symbol that is rare or needs more than its table tells.
[[gnu::noinline]] Cell read_rare(const LaneModel& model, const EntropyTable& table, EntropyDecoder& decoder,
               const WordSource& words, Cell& extra) {
  const Cell read = decoder.read_symbol(table);
  if (read <= symbol::last_class) extra = decoder.bits.read(read);
  if (read < symbol::literal) return read;
  extra = read == symbol::literal && model.width != none ? decoder.bits.read(model.width) + model.low
                                                         : words.read(words.self, read);
  return symbol::literal;
}

template <class P>
[[gnu::always_inline]] inline bool decode_packs(const LaneModel& model, std::size_t lane, const TableView& view,
                  const EntropyModel& entropy, EntropyDecoder& shared, const WordSource& words) {
  using Cells = P::Cells;
  EntropyDecoder decoder = shared;
  Cells changes{};
  std::size_t row = 0;
  do {
    const Forecast<P> forecast(model, lane, view, row);
    // NOLINTBEGIN(*-avoid-c-arrays): see pack.hpp.
    Cell contexts[P::width];
    Cell symbols[P::width]{};
    Cell extras[P::width]{};
    // NOLINTEND(*-avoid-c-arrays)
    store(contexts, forecast.context);
    const std::size_t count = view.rows - row < P::width ? view.rows - row : P::width;
    for (std::size_t i = 0; i < count; ++i) {
      const EntropyTable& table = entropy.tables[entropy.table_of[contexts[i]]];
      const EntropyTable::Decoding& entry = table.decoding[decoder.state];
      if (entry.symbol >= symbol::literal) [[unlikely]] {
        shared = decoder;
        Cell extra = 0;
        symbols[i] = read_rare(model, table, shared, words, extra);
        extras[i] = extra;
        decoder = shared;
        continue;
      }
      const std::uint64_t bits = decoder.bits.peek();
      decoder.bits.position += entry.total_bit_count;
      decoder.state = entry.next_state + static_cast<Cell>(bits & low_bits(entry.state_bit_count));
      symbols[i] = entry.symbol;
      extras[i] = static_cast<Cell>((bits & low_bits(entry.total_bit_count)) >> entry.state_bit_count);
    }

    const auto read = load<Cells>(symbols);
    const auto extra = load<Cells>(extras);
    const Cells size = read == 0 ? Cells{} : extra >> 1 | splat<Cells>(1U) << ((read - 1) & 31);
    Cells value = forecast.prediction + ((extra & 1) != 0 ? 0 - size : size);
    value = read >= symbol::hold ? forecast.base : value;
    for (Cell i = 0; i < model.constant_count; ++i) {
      value = read == symbol::first_constant + i ? splat<Cells>(model.constants[i]) : value;
    }
    value = read == symbol::literal ? extra : value;
    changes |= forecast.keep(forecast.open ? value : Cells{});
    row += P::width;
  } while (row < view.rows);
  shared = decoder;
  return P::any(changes);
}

bool encode(const LaneModel& model, std::size_t lane, const TableView& view, Cell* tokens, Cell* extras) {
  return view.stride == 1 ? encode_packs<One>(model, lane, view, tokens, extras)
                          : encode_packs<Many>(model, lane, view, tokens, extras);
}

bool decode(const LaneModel& model, std::size_t lane, const TableView& view,
            const EntropyModel& entropy, EntropyDecoder& decoder, const WordSource& words) {
  return view.stride == 1 ? decode_packs<One>(model, lane, view, entropy, decoder, words)
                          : decode_packs<Many>(model, lane, view, entropy, decoder, words);
}

}  // namespace

const ColumnKernels column_kernels{encode, decode};

}  // namespace tightwire::TIGHTWIRE_VARIANT
