#include "codec/quantize/codec_kernels.hpp"

#include "codec/quantize/fixed_point.hpp"
#include "codec/quantize/quaternion.hpp"

namespace tightwire::TIGHTWIRE_VARIANT {
namespace {

// Each codec works on one pack of rows, and `quantize` returns the rows that it is sure of.

template <class P>
struct Fixed {
  using Cells = P::Cells;

  static auto quantize(const FieldCodec& codec, const Cell* values, Cell* codes, std::size_t) {
    const auto wanted = P::from_float(load<Cells>(values));
    auto in_range = wanted;
    const auto steps = nearest_steps(codec, wanted, in_range);
    store(codes, round_to_cell<P>(steps));
    const auto error = P::abs(P::from_float(P::to_float(steps * codec.step)) - wanted);
    return P::narrow((in_range == wanted) & (error <= codec.bound));
  }

  static void restore(const FieldCodec& codec, const Cell* codes, Cell* values, std::size_t) {
    store(values, P::to_float(P::from_integer(load<Cells>(codes)) * codec.step));
  }
};

template <class P>
struct Grid {
  using Cells = P::Cells;

  static auto quantize(const FieldCodec& codec, const Cell* values, Cell* codes,
                       std::size_t stride) {
    const auto bits = load<Cells>(values);
    auto in_range = P::from_float(bits);
    const Cells steps = round_to_cell<P>(nearest_steps(codec, P::from_float(bits), in_range));
    store(codes, steps);
    store(codes + stride, bits - P::to_float(P::from_integer(steps) * codec.step));
    return Cells{} == 0;
  }

  static void restore(const FieldCodec& codec, const Cell* codes, Cell* values,
                      std::size_t stride) {
    store(values, P::to_float(P::from_integer(load<Cells>(codes)) * codec.step) +
                      load<Cells>(codes + stride));
  }
};

template <class P>
struct SmallestThree {
  using Cells = P::Cells;
  using Reals = P::Reals;

  static auto quantize(const FieldCodec& codec, const Cell* values, Cell* codes,
                       std::size_t stride) {
    const auto part = [&](std::size_t i) {
      return P::from_float(load<Cells>(values + i * stride));
    };
    const Quaternion<Reals> wanted{part(0), part(1), part(2), part(3)};
    Reals margin{};
    ThreeParts<Reals> parts = drop_part<P>(codec, wanted, largest_part<P>(wanted, margin));
    store(codes, selector_of<P>(parts));
    store(codes + stride, round_to_cell<P>(parts.a));
    store(codes + 2 * stride, round_to_cell<P>(parts.b));
    store(codes + 3 * stride, round_to_cell<P>(parts.c));

    parts = {parts.index, parts.sign, round_even(parts.a), round_even(parts.b),
             round_even(parts.c)};
    const auto narrowed = [](Reals real) { return P::from_float(P::to_float(real)); };
    const Quaternion<Reals> exact = restore_parts<P>(codec, parts);
    const Quaternion<Reals> got{narrowed(exact.x), narrowed(exact.y), narrowed(exact.z),
                                narrowed(exact.w)};
    return P::narrow(is_unit(dot(wanted, wanted)) & is_within_angle(codec, wanted, got) &
                     (margin > near_tie_steps * codec.step));
  }

  static void restore(const FieldCodec& codec, const Cell* codes, Cell* values,
                      std::size_t stride) {
    const auto code = [&](std::size_t i) { return load<Cells>(codes + i * stride); };
    const auto q = restore_parts<P>(codec, parts_of<P>(code(0), code(1), code(2), code(3)));
    store(values, P::to_float(q.x));
    store(values + stride, P::to_float(q.y));
    store(values + 2 * stride, P::to_float(q.z));
    store(values + 3 * stride, P::to_float(q.w));
  }
};

/// Calls `run(the codec's form for packs, the codec, values, codes, row)` for each pack of each
/// codec.
template <class P>
[[gnu::always_inline]] inline void for_each_pack(const PlacedCodec* next, const PlacedCodec* last,
                                                 const CodecColumns& columns, auto run) {
  for (; next != last; ++next) {
    const FieldCodec& codec = *next->codec;
    Cell* const values = columns.values + next->value_column * columns.stride;
    Cell* const codes = columns.codes + next->code_column * columns.stride;
    std::size_t row = 0;
    do {
      if (codec.kind == CodecKind::fixed) {
        run(Fixed<P>(), codec, values + row, codes + row, row);
      } else if (codec.kind == CodecKind::grid) {
        run(Grid<P>(), codec, values + row, codes + row, row);
      } else {
        run(SmallestThree<P>(), codec, values + row, codes + row, row);
      }
      row += P::width;
    } while (row < columns.rows);
  }
}

template <class P>
[[gnu::always_inline]] inline bool quantize_packs(const PlacedCodec* first, const PlacedCodec* last,
                                                  CodecColumns columns, Cell* doubtful) {
  using Cells = P::Cells;
  Cells any{};
  for_each_pack<P>(
      first, last, columns,
      [&](auto form, const FieldCodec& codec, const Cell* values, Cell* codes, std::size_t row) {
        const Cells real =
            P::indexes() < static_cast<Cell>(columns.rows - row) ? Cells{} + 1 : Cells{};
        const Cells flags = form.quantize(codec, values, codes, columns.stride) ? Cells{} : real;
        store(doubtful + row, flags);
        any |= flags;
      });
  return P::any(any);
}

template <class P>
[[gnu::always_inline]] inline void restore_packs(const PlacedCodec* first, const PlacedCodec* last,
                                                 CodecColumns columns) {
  for_each_pack<P>(
      first, last, columns,
      [&](auto form, const FieldCodec& codec, Cell* values, const Cell* codes,
          std::size_t /*row*/) { form.restore(codec, codes, values, columns.stride); });
}

bool quantize(const PlacedCodec* first, const PlacedCodec* last, const CodecColumns& columns,
              Cell* doubtful) {
  return columns.stride == 1
             ? quantize_packs<One>(first, last, {columns.values, columns.codes, 1, 1}, doubtful)
             : quantize_packs<Many>(first, last, columns, doubtful);
}

void restore(const PlacedCodec* first, const PlacedCodec* last, const CodecColumns& columns) {
  if (columns.stride == 1) {
    restore_packs<One>(first, last, {columns.values, columns.codes, 1, 1});
  } else {
    restore_packs<Many>(first, last, columns);
  }
}

}  // namespace

const CodecKernels codec_kernels{quantize, restore};

}  // namespace tightwire::TIGHTWIRE_VARIANT
