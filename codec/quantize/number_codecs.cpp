#include "codec/quantize/number_codecs.hpp"

#include <algorithm>
#include <array>

#include "codec/bits/varint.hpp"
#include "codec/quantize/fixed_point.hpp"

namespace tightwire {
namespace {

using portable::round_even;

constexpr std::uint64_t top_bit = std::uint64_t{1} << 63;

/// 2 to the power of `exponent`, which the plan's limits keep within the normal range.
double power_of_two(int exponent) noexcept {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

/// The whole turns in `angle`, rounded down.
double whole_turns(double angle, double turn) noexcept {
  const double turns = angle / turn;
  const double nearest = round_even(turns);
  return nearest > turns ? nearest - 1 : nearest;
}

/// Keeps the order of signed and of unsigned values when they are compared as unsigned.
std::uint64_t ordered(const FieldCodec& codec, std::uint64_t value) noexcept {
  return is_signed(codec.type) ? value ^ top_bit : value;
}

std::uint64_t load_integer(const FieldCodec& codec, const Cell* cells) noexcept {
  return codec.type == ValueType::i32 ? sign_extend(*cells)
                                      : load_wide(cells, cells_of(codec.type));
}

struct FloatLayout {
  unsigned mantissa_bits, exponent_bits;
};

FloatLayout layout_of(ValueType type) noexcept {
  return type == ValueType::f32 ? FloatLayout{23, 8} : FloatLayout{52, 11};
}

/// The code without its sign that is nearest to a magnitude within the format's range.
Cell nearest_minifloat(const MinifloatFormat& format, double magnitude) noexcept {
  const int own = static_cast<int>(std::bit_cast<std::uint64_t>(magnitude) >> 52) - 1023;
  const int exponent = std::max(own + format.bias, format.has_zero ? 1 : 0);
  const int mantissa_bits = static_cast<int>(format.mantissa_bits);
  const double steps = round_even(magnitude * power_of_two(mantissa_bits + format.bias - exponent));
  return (static_cast<Cell>(exponent - 1) << format.mantissa_bits) + static_cast<Cell>(steps);
}

}  // namespace

std::uint64_t load_wide(const Cell* cells, unsigned count) noexcept {
  if (count == 0) return 0;
  return count == 1 ? cells[0] : std::uint64_t{cells[1]} << 32 | cells[0];
}

void store_wide(Cell* cells, unsigned count, std::uint64_t value) noexcept {
  if (count > 0) cells[0] = static_cast<Cell>(value);
  if (count > 1) cells[1] = static_cast<Cell>(value >> 32);
}

double load_real(const Cell* cells, ValueType type) noexcept {
  return type == ValueType::f32 ? static_cast<double>(load<float>(cells)) : load<double>(cells);
}

void store_real(Cell* cells, ValueType type, double value) noexcept {
  if (type == ValueType::f32) {
    store(cells, static_cast<float>(value));
  } else {
    store(cells, value);
  }
}

bool quantize_fixed(const FieldCodec& codec, const Cell* value, Cell* code) noexcept {
  double wanted = load_real(value, codec.type);
  const bool normalize = codec.turn != 0 && std::fabs(wanted) <= codec.turn * 0x1p20;
  if (normalize && !(wanted >= codec.low && wanted <= codec.high)) {
    wanted -= whole_turns(wanted - codec.low, codec.turn) * codec.turn;
    wanted = std::clamp(wanted, codec.low, codec.high);
  }
  double in_range = 0;
  const double steps = portable::nearest_steps(codec, wanted, in_range);
  store_wide(code, codec.code_cells, static_cast<std::uint64_t>(static_cast<std::int64_t>(steps)));
  std::array<Cell, 2> restored{};
  restore_fixed(codec, code, restored.data());
  const bool allowed = codec.clamp ? !std::isnan(wanted) : in_range == wanted;
  return allowed && std::fabs(load_real(restored.data(), codec.type) - in_range) <= codec.bound;
}

void restore_fixed(const FieldCodec& codec, const Cell* code, Cell* value) noexcept {
  auto steps =
      static_cast<std::int64_t>(codec.code_cells == 1 ? sign_extend(*code) : load_wide(code, 2));
  if (codec.code_limit != 0) {
    const auto first = static_cast<std::int64_t>(sign_extend(static_cast<Cell>(codec.first_code)));
    const std::int64_t count = codec.code_limit;
    steps = ((steps - first) % count + count) % count + first;
  }
  store_real(value, codec.type, static_cast<double>(steps) * codec.step);
}

bool quantize_integer(const FieldCodec& codec, const Cell* value, Cell* code) noexcept {
  const std::uint64_t wanted = load_integer(codec, value);
  const std::uint64_t in_range =
      ordered(codec, std::min(std::max(ordered(codec, wanted), ordered(codec, codec.integer_low)),
                              ordered(codec, codec.integer_high)));
  const bool negative = is_signed(codec.type) && (in_range & top_bit) != 0;
  const std::uint64_t magnitude = negative ? 0 - in_range : in_range;
  const std::uint64_t step = codec.integer_step;
  const std::uint64_t steps = magnitude / step + (magnitude % step > step / 2 ? 1 : 0);
  store_wide(code, codec.code_cells, (negative ? 0 - steps : steps) - codec.first_code);

  // Rounding up may leave the type's own range.
  const unsigned type_bits = 32 * cells_of(codec.type) - (is_signed(codec.type) ? 1 : 0);
  const std::uint64_t most = (~std::uint64_t{0} >> (64 - type_bits)) + (negative ? 1 : 0);
  return (codec.clamp || in_range == wanted) && steps <= most / step;
}

void restore_integer(const FieldCodec& codec, const Cell* code, Cell* value) noexcept {
  const std::uint64_t steps = load_wide(code, codec.code_cells) + codec.first_code;
  store_wide(value, cells_of(codec.type), steps * codec.integer_step);
}

double minifloat_value(const MinifloatFormat& format, Cell magnitude) noexcept {
  const Cell exponent = magnitude >> format.mantissa_bits;
  const auto mantissa = static_cast<Cell>(magnitude & low_bits(format.mantissa_bits));
  const bool subnormal = format.has_zero && exponent == 0;
  const Cell steps = subnormal ? mantissa : mantissa | Cell{1} << format.mantissa_bits;
  return steps * power_of_two(static_cast<int>(subnormal ? 1 : exponent) - format.bias -
                              static_cast<int>(format.mantissa_bits));
}

Cell greatest_finite_code(const MinifloatFormat& format) noexcept {
  const auto all = static_cast<Cell>(low_bits(format.exponent_bits + format.mantissa_bits));
  return format.has_infinity ? all - (Cell{1} << format.mantissa_bits) : all;
}

bool quantize_minifloat(const FieldCodec& codec, const Cell* value, Cell* code) noexcept {
  const MinifloatFormat& format = codec.format;
  const FloatLayout layout = layout_of(codec.type);
  const std::uint64_t bits = load_wide(value, codec.value_cells);
  const double magnitude = std::fabs(load_real(value, codec.type));
  const bool negative = (bits >> (layout.mantissa_bits + layout.exponent_bits)) != 0;
  const Cell greatest = greatest_finite_code(format);
  const auto give = [&](Cell unsigned_code, bool held) {
    *code = negative && format.has_sign ? ~unsigned_code : unsigned_code;
    return held;
  };

  if (std::isnan(magnitude) && !format.has_infinity) {
    *code = greatest;
    return codec.clamp;
  }
  if (negative && !format.has_sign) return give(0, codec.clamp && !std::isnan(magnitude));
  if (!std::isfinite(magnitude) && format.has_infinity) {
    const unsigned dropped = layout.mantissa_bits - format.mantissa_bits;
    const auto payload = static_cast<Cell>((bits & low_bits(layout.mantissa_bits)) >> dropped);
    return give(greatest + 1 + payload, (bits & low_bits(dropped)) == 0);
  }
  if (magnitude > minifloat_value(format, greatest)) return give(greatest, codec.clamp);
  if (magnitude < minifloat_value(format, 0)) return give(0, codec.clamp);
  const Cell nearest = nearest_minifloat(format, magnitude);
  const double error = std::fabs(minifloat_value(format, nearest) - magnitude);
  return give(nearest, codec.bound == 0 || error <= codec.bound * magnitude);
}

void restore_minifloat(const FieldCodec& codec, const Cell* code, Cell* value) noexcept {
  const MinifloatFormat& format = codec.format;
  const FloatLayout layout = layout_of(codec.type);
  const bool negative = format.has_sign && (*code >> 31) != 0;
  const auto magnitude = static_cast<Cell>((negative ? ~*code : *code) &
                                           low_bits(format.exponent_bits + format.mantissa_bits));
  if (magnitude > greatest_finite_code(format)) {
    const std::uint64_t payload = magnitude & low_bits(format.mantissa_bits);
    store_wide(value, codec.value_cells,
               low_bits(layout.exponent_bits) << layout.mantissa_bits |
                   payload << (layout.mantissa_bits - format.mantissa_bits));
  } else {
    store_real(value, codec.type, minifloat_value(format, magnitude));
  }
  if (negative) value[codec.value_cells - 1] |= Cell{1} << 31;
}

}  // namespace tightwire
