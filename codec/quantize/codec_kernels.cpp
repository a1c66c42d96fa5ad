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

  static auto quantize(const FieldCodec& codec, const Cell* values, Cell* codes, std::size_t stride) {
    const auto bits = load<Cells>(values);
    auto in_range = P::from_float(bits);
    const Cells steps = round_to_cell<P>(nearest_steps(codec, P::from_float(bits), in_range));
    store(codes, steps);
    store(codes + stride, bits - P::to_float(P::from_integer(steps) * codec.step));
    return Cells{} == 0;
  }

  static void restore(const FieldCodec& codec, const Cell* codes, Cell* values, std::size_t stride) {
    store(values, P::to_float(P::from_integer(load<Cells>(codes)) * codec.step) +
                      load<Cells>(codes + stride));
  }
};

template <class P>
struct SmallestThree {
  using Cells = P::Cells;
  using Reals = P::Reals;

  static auto quantize(const FieldCodec& codec, const Cell* values, Cell* codes, std::size_t stride) {
    const auto part = [&](std::size_t i) { return P::from_float(load<Cells>(values + i * stride)); };
    const Quaternion<Reals> wanted{part(0), part(1), part(2), part(3)};
    Reals margin{};
    ThreeParts<Reals> parts = drop_part<P>(codec, wanted, largest_part<P>(wanted, margin));
    store(codes, selector_of<P>(parts));
    store(codes + stride, round_to_cell<P>(parts.a));
    store(codes + 2 * stride, round_to_cell<P>(parts.b));
    store(codes + 3 * stride, round_to_cell<P>(parts.c));

    parts = {parts.index, parts.sign, round_even(parts.a), round_even(parts.b), round_even(parts.c)};
    const auto narrowed = [](Reals real) { return P::from_float(P::to_float(real)); };
    const Quaternion<Reals> exact = restore_parts<P>(codec, parts);
    const Quaternion<Reals> got{narrowed(exact.x), narrowed(exact.y), narrowed(exact.z),
                                narrowed(exact.w)};
    return P::narrow(is_unit(dot(wanted, wanted)) & is_within_angle(codec, wanted, got) &
                     (margin > near_tie_steps * codec.step));
  }

  static void restore(const FieldCodec& codec, const Cell* codes, Cell* values, std::size_t stride) {
    const auto code = [&](std::size_t i) { return load<Cells>(codes + i * stride); };
    const auto q = restore_parts<P>(codec, parts_of<P>(code(0), code(1), code(2), code(3)));
    store(values, P::to_float(q.x));
    store(values + stride, P::to_float(q.y));
    store(values + 2 * stride, P::to_float(q.z));
    store(values + 3 * stride, P::to_float(q.w));
  }
};

template <template <class> class Codec, class P>
bool quantize_packs(const FieldCodec& codec, CodecColumns columns, Cell* doubtful) {
  using Cells = P::Cells;
  Cells any{};
  for (std::size_t row = 0; row < columns.rows; row += P::width) {
    const auto sure =
        Codec<P>::quantize(codec, columns.values + row, columns.codes + row, columns.stride);
    const Cells real = P::indexes() < static_cast<Cell>(columns.rows - row) ? Cells{} + 1 : Cells{};
    const Cells flags = sure ? Cells{} : real;
    store(doubtful + row, flags);
    any |= flags;
  }
  return P::any(any);
}

template <template <class> class Codec>
bool quantize(const FieldCodec& codec, const CodecColumns& columns, Cell* doubtful) {
  return columns.stride == 1 ? quantize_packs<Codec, One>(codec, columns, doubtful)
                             : quantize_packs<Codec, Many>(codec, columns, doubtful);
}

template <template <class> class Codec>
void restore(const FieldCodec& codec, const CodecColumns& shared) {
  const CodecColumns columns = shared;
  if (columns.stride == 1) {
    Codec<One>::restore(codec, columns.codes, columns.values, 1);
    return;
  }
  for (std::size_t row = 0; row < columns.rows; row += Many::width) {
    Codec<Many>::restore(codec, columns.codes + row, columns.values + row, columns.stride);
  }
}

}  // namespace

const CodecKernels codec_kernels{quantize<Fixed>,         restore<Fixed>,
                                 quantize<Grid>,          restore<Grid>,
                                 quantize<SmallestThree>, restore<SmallestThree>};

}  // namespace tightwire::TIGHTWIRE_VARIANT
