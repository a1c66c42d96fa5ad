#include "codec/transcode/forecast.hpp"

namespace tightwire::TIGHTWIRE_VARIANT {
namespace {

/// A shorter residual costs little more than a memory slot's number and the chance of a miss.
constexpr Cell shortest_wide_class = 25;

/// Each `code_pack` returns which cells differ from the baseline.
template <class P>
struct Encoder {
  using Cells = P::Cells;

  [[gnu::always_inline]] bool code_unchanged(const LaneModel& model, const TableView& view,
                                             Cell context) {
    Cells changes{};
    for (std::size_t row = 0, at = model.lane * view.stride; row < view.rows; row += P::width) {
      changes |= real_rows<P>(
          view, row,
          P::load_cells(view.values + at + row) ^ P::load_cells(view.base_values + at + row));
    }
    const bool changed = P::any(changes) || view.texts_differ;
    *sink.tokens++ = context << token::context_shift | (changed ? 0 : symbol::hold);
    *sink.extras++ = 0;
    return !changed;
  }

  [[gnu::always_inline]] Cells code_pack(const LaneModel& model, const TableView& view,
                                         std::size_t row, std::size_t count) {
    const Forecast<P> forecast(model, view, row);
    const Cell* const values = view.values + model.lane * view.stride + row;
    const Cells value = forecast.open ? P::load_cells(values) : Cells{};

    // From the last resort to the first choice. `code` is a token without its context.
    const Cells residual = value - forecast.prediction;
    const Cells size = magnitude<P>(residual);
    const Cells length = P::bit_length(size);
    Cells code = length << token::count_shift | length;
    Cells extra = (size ^ splat<Cells>(1U) << ((length - 1) & 31)) << 1 | residual >> 31;
    if (model.width != none) {
      code =
          forecast.fresh ? splat<Cells>(model.width << token::count_shift | symbol::literal) : code;
      extra =
          forecast.fresh ? (value - model.low) & static_cast<Cell>(low_bits(model.width)) : extra;
    }
    for (Cell i = model.constant_count; i-- > 0;) {
      code = value == model.constants[i] ? splat<Cells>(symbol::first_constant + i) : code;
    }
    code = ((value == forecast.base) & !forecast.fresh) ? splat<Cells>(symbol::hold) : code;
    code = forecast.open ? code : Cells{};
    P::store_cells(sink.tokens, forecast.context << token::context_shift | code);
    P::store_cells(sink.extras, code >> token::count_shift == 0 ? Cells{} : extra);

    if (model.recall) [[unlikely]] {
      for (std::size_t i = 0; i < count; ++i) {
        const Cell sent = sink.tokens[i] & 63;
        if (sent >= shortest_wide_class && sent <= symbol::last_class)
          sink.write_word(sink.self, values[i], sink.tokens[i], sink.extras[i]);
      }
      code = P::load_cells(sink.tokens);
    }
    sink.tokens += count;
    sink.extras += count;
    return forecast.keep(value, forecast.classify(code & 63));
  }

  TokenSink sink;
};

template <class P>
struct Decoder {
  using Cells = P::Cells;

  struct Read {
    Cell symbol, extra;
  };

  /// Reads a symbol that is rare or needs more than its table tells.
  [[gnu::noinline]] static Read read_rare(const LaneModel& model, const EntropyTable& table,
                                          const TokenSource& source) {
    BitReader& bits = source.decoder.bits;
    const Cell read = source.decoder.read_symbol(table);
    if (read < symbol::literal) return {read, read <= symbol::last_class ? bits.read(read) : 0};
    const bool is_literal = read == symbol::literal && model.width != none;
    return {symbol::literal,
            is_literal ? bits.read(model.width) + model.low : source.read_word(source.self, read)};
  }

  [[gnu::always_inline]] Read read(const LaneModel& model, Cell context) {
    const EntropyTable& table = entropy.tables[entropy.table_of[context]];
    const EntropyTable::Decoding& entry = table.decoding[decoder.state];
    if (entry.symbol >= symbol::literal) [[unlikely]] {
      source.decoder = decoder;
      const Read rare = read_rare(model, table, source);
      decoder = source.decoder;
      return rare;
    }
    const std::uint64_t bits = decoder.bits.peek();
    decoder.bits.position += entry.total_bit_count;
    decoder.state =
        entry.next_state + static_cast<Cell>(keep_low_bits(bits, entry.state_bit_count));
    return {entry.symbol,
            static_cast<Cell>(keep_low_bits(bits, entry.total_bit_count) >> entry.state_bit_count)};
  }

  [[gnu::always_inline]] bool code_unchanged(const LaneModel& model, const TableView& /*view*/,
                                             Cell context) {
    const Cell flag = read(model, context).symbol;
    if (flag != 0 && flag != symbol::hold) [[unlikely]] {
      source.read_word(source.self, 0);
    }
    return flag == symbol::hold;
  }

  [[gnu::always_inline]] Cells code_pack(const LaneModel& model, const TableView& view,
                                         std::size_t row, std::size_t count) {
    const Forecast<P> forecast(model, view, row);
    // NOLINTBEGIN(*-avoid-c-arrays): see pack.hpp.
    Cell contexts[P::width];
    Cell extras[P::width]{};
    // NOLINTEND(*-avoid-c-arrays)
    P::store_cells(contexts, forecast.context);
    std::uint64_t symbols = 0;  // A register, since the next lane's contexts wait for them.
    for (std::size_t i = 0; i < count; ++i) {
      const Read next = read(model, contexts[i]);
      symbols |= std::uint64_t{next.symbol} << 8 * i;
      extras[i] = next.extra;
    }

    const Cells got = P::load_bytes(reinterpret_cast<const std::uint8_t*>(&symbols));
    const Cells classes = forecast.classify(got);
    const auto extra = P::load_cells(extras);
    const Cells size = got == 0 ? Cells{} : extra >> 1 | splat<Cells>(1U) << ((got - 1) & 31);
    const Cells sign = 0 - (extra & 1);
    Cells value =
        got >= symbol::hold ? forecast.base : forecast.prediction + ((size ^ sign) - sign);
    for (Cell i = 0; i < model.constant_count; ++i) {
      value = got == symbol::first_constant + i ? splat<Cells>(model.constants[i]) : value;
    }
    value = got == symbol::literal ? extra : value;
    return forecast.keep(forecast.open ? value : Cells{}, classes);
  }

  const TokenSource& source;
  EntropyModel entropy = source.model;
  EntropyDecoder decoder = source.decoder;
};

template <class P>
[[gnu::always_inline]] inline void hold(const LaneModel& model, const TableView& view) {
  using Cells = P::Cells;
  for (std::size_t row = 0, at = model.lane * view.stride; row < view.rows; row += P::width) {
    P::store_cells(view.values + at + row, P::load_cells(view.base_values + at + row));
    P::store_cells(view.trends + at + row, Cells{});
    P::store_cells(view.classes + at + row, Cells{});
    P::store_bytes(view.states + at + row, Cells{});
  }
}

/// `stride` is the table's, or 0 for any. Knowing it removes the loops over rows.
template <class P, std::size_t stride>
[[gnu::always_inline]] inline bool code_lanes(auto& coder, const LaneModel* model,
                                              const LaneModel* last, TableView view) {
  if constexpr (stride != 0) view.stride = stride;
  if constexpr (stride == 1) view.rows = 1;
  if (view.rows == 0 || view.rows > view.stride) __builtin_unreachable();
  const Cell settled_from = view.is_settled ? very_calm_after : none;
  bool skipped = false;
  for (; model != last; ++model) {
    const Cell calm = view.base_calm != nullptr ? view.base_calm[model->lane] : 0;
    if (calm >= settled_from) {
      hold<P>(*model, view);
      view.calm[model->lane] = very_calm_after;
      continue;
    }
    const Cell context =
        model->first_context + (calm >= very_calm_after ? context::very_calm : context::calm);
    skipped = calm >= calm_after && coder.code_unchanged(*model, view, context);
    typename P::Cells changes{};
    if (skipped) {
      hold<P>(*model, view);
    } else {
      for (std::size_t row = 0; row < view.rows; row += P::width) {
        changes |= coder.code_pack(*model, view, row,
                                   view.rows - row < P::width ? view.rows - row : P::width);
      }
    }
    const Cell is_calm =
        static_cast<Cell>(!P::any(changes)) & static_cast<Cell>(view.base_calm != nullptr);
    view.calm[model->lane] =
        static_cast<std::uint8_t>((calm + (calm < very_calm_after ? 1 : 0)) & (0 - is_calm));
  }
  return skipped;
}

template <class P, std::size_t stride>
[[gnu::noinline]] bool encode_as(const LaneModel* first, const LaneModel* last,
                                 const TableView& view, TokenSink& sink) {
  Encoder<P> encoder{sink};
  const bool skipped = code_lanes<P, stride>(encoder, first, last, view);
  sink = encoder.sink;
  return skipped;
}

template <class P, std::size_t stride>
[[gnu::noinline]] bool decode_as(const LaneModel* first, const LaneModel* last,
                                 const TableView& view, const TokenSource& source) {
  Decoder<P> decoder{source};
  const bool skipped = code_lanes<P, stride>(decoder, first, last, view);
  source.decoder = decoder.decoder;
  return skipped;
}

bool encode(const LaneModel* first, const LaneModel* last, const TableView& view, TokenSink& sink) {
  if (view.stride == 1) return encode_as<Lone, 1>(first, last, view, sink);
  return view.stride == 8 ? encode_as<Many, 8>(first, last, view, sink)
                          : encode_as<Many, 0>(first, last, view, sink);
}

bool decode(const LaneModel* first, const LaneModel* last, const TableView& view,
            const TokenSource& source) {
  if (view.stride == 1) return decode_as<Lone, 1>(first, last, view, source);
  return view.stride == 8 ? decode_as<Many, 8>(first, last, view, source)
                          : decode_as<Many, 0>(first, last, view, source);
}

}  // namespace

const ColumnKernels column_kernels{encode, decode};

}  // namespace tightwire::TIGHTWIRE_VARIANT
