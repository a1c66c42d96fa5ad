#include <fmt/format.h>

#include <charconv>
#include <cmath>
#include <limits>
#include <numbers>

#include "codec/compile/build/codec_design.hpp"
#include "codec/quantize/number_codecs.hpp"

namespace tightwire {
namespace {

using Range = NodeBuilder::Range;

struct Bounds {
  double low, high;
};

struct IntegerBounds {
  std::uint64_t low, high;  ///< In two's complement.
};

double as_stored(double value, ValueType type) {
  return type == ValueType::f32 ? static_cast<double>(static_cast<float>(value)) : value;
}

IntegerBounds limits_of(ValueType type) {
  const std::uint64_t all = ~std::uint64_t{0} >> (64 - 32 * cells_of(type));
  return is_signed(type) ? IntegerBounds{~(all >> 1), all >> 1} : IntegerBounds{0, all};
}

void refuse_upside_down(const Setting& rule, bool is_upside_down) {
  if (is_upside_down) rule.fail(R"("min" is above "max"; swap them)");
}

std::optional<Bounds> read_bounds(const Setting& rule) {
  if (!rule.has("min") && !rule.has("max")) return std::nullopt;
  const Bounds bounds{rule.need("min", "a range needs both ends").real(),
                      rule.need("max", "a range needs both ends").real()};
  refuse_upside_down(rule, bounds.low > bounds.high);
  return bounds;
}

/// The finest grid anchored at zero on which the range has no more than `count` codes.
double step_for_count(const Bounds& bounds, double count) {
  const double span = bounds.high - bounds.low;
  const double step = span / (count - 1);
  const bool fits =
      std::nearbyint(bounds.high / step) - std::nearbyint(bounds.low / step) < count &&
      std::abs(std::remainder(bounds.low, step)) < step * 1e-6;
  return fits || count <= 2 ? step : span / (count - 2);
}

/// The grid's step from `step`, `max_error` or `bits`, of which the coarser two may come together.
double read_step(const Setting& rule, const std::optional<Bounds>& bounds,
                 std::optional<double> fallback = {}) {
  const std::optional<Setting> error = rule.find("max_error");
  const std::optional<Setting> step = rule.find("step");
  const std::optional<Setting> bits = rule.find("bits");
  if (step && bits) bits->fail(R"(give "step" or "bits", and not both)");
  if (!step && !bits) {
    if (!error && !fallback)
      rule.fail(R"(a float needs "max_error", "step" or "bits" to say how fine it is)");
    return error ? 2 * error->positive() : *fallback;
  }
  if (bits && (!bounds || bounds->low == bounds->high))
    bits->fail(R"("bits" needs a range: add "min" and a greater "max")");
  const double chosen =
      step ? step->positive()
           : step_for_count(*bounds, std::exp2(static_cast<double>(bits->integer(1, 31))));
  if (error && chosen / 2 > error->positive()) {
    error->fail(
        bits
            ? fmt::format("too few bits: they allow an error of {:g}; add bits or narrow the range",
                          chosen / 2)
            : fmt::format("this step allows an error of {:g}; make it {:g} or less", chosen / 2,
                          2 * error->real()));
  }
  return chosen;
}

CodecDesign design_fixed(const Setting& rule, ValueType type, double step,
                         const std::optional<Bounds>& bounds) {
  const double greatest = type == ValueType::f32 ? std::numeric_limits<float>::max() : 1e280;
  if (step < 1 / greatest || step > greatest / 0x1p32)
    rule.fail("the step is beyond what this field's type can hold");
  const double most_steps = type == ValueType::f32 ? 0x1p31 - 512 : 0x1p49;
  CodecDesign design = blank_design(pb::Codec::FIXED, type);
  pb::Codec& codec = design.codec;
  codec.set_step(step);
  codec.set_inverse_step(1 / step);
  // Where the rule states no bound, it takes in the rounding of the restored float, and a tie
  // holds.
  const bool is_stated = !bounds || rule.has("max_error") || rule.has("step");
  const double rounding = is_stated ? 0
                                    : std::max(-bounds->low, bounds->high) *
                                          (type == ValueType::f32 ? 0x1p-24 : 0x1p-52);
  codec.set_bound(step / 2 + rounding);
  codec.set_max_error(codec.bound());
  codec.set_low(bounds ? as_stored(bounds->low, type) : -most_steps * step);
  codec.set_high(bounds ? as_stored(bounds->high, type) : most_steps * step);
  codec.set_clamp(rule.is_set("clamp"));
  if (codec.clamp() && !bounds) rule.fail(R"("clamp" needs a range: add "min" and "max")");
  design.is_lossy = true;
  design.may_grow = codec.clamp();

  const double first = std::nearbyint(codec.low() * codec.inverse_step());
  const double last = std::nearbyint(codec.high() * codec.inverse_step());
  const double farthest = std::max(std::abs(first), std::abs(last));
  if (!(farthest <= most_steps + 1))
    rule.fail("the range has too many steps for this field's type; narrow it or lengthen the step");
  if (farthest >= 0x1p31 - 1) {
    design.codes = {{""}, {":high"}};
  } else if (bounds) {
    design.codes = {{"", Range{static_cast<Cell>(static_cast<std::int32_t>(first)),
                               width_for_codes(static_cast<std::uint64_t>(last - first))}}};
  } else {
    design.codes = {{""}};
  }
  return design;
}

CodecDesign design_angle(const Setting& rule, ValueType type) {
  const bool in_radians = rule.need("unit", R"(say unit = "degrees" or unit = "radians")")
                              .one_of({"degrees", "radians"}) == 1;
  const double turn = in_radians ? 2 * std::numbers::pi : 360;
  const Bounds bounds = read_bounds(rule).value_or(Bounds{0, turn});
  if (std::abs(bounds.high - bounds.low - turn) > turn / 1000) {
    rule.fail(fmt::format(
        R"(an angle's range must be one turn, {:g}; use codec = "fixed" for another)", turn));
  }
  CodecDesign design = design_fixed(rule, type, read_step(rule, bounds), bounds);
  pb::Codec& codec = design.codec;
  const double count = std::nearbyint(codec.high() * codec.inverse_step()) -
                       std::nearbyint(codec.low() * codec.inverse_step()) + 1;
  const std::optional<Range> range = design.codes[0].range;
  if (count > 0x1p28 || !range) rule.fail("the step is too fine for an angle");
  design.codes[0].period = static_cast<Cell>(count);
  codec.set_code_limit(design.codes[0].period);
  codec.set_first_code(range->low);
  if (rule.is_set("normalize")) codec.set_turn(turn);
  design.may_grow = codec.turn() != 0;
  return design;
}

CodecDesign design_integer(ValueType type, std::uint64_t step,
                           const std::optional<IntegerBounds>& bounds, bool clamp) {
  CodecDesign design = blank_design(pb::Codec::INTEGER, type);
  pb::Codec& codec = design.codec;
  const IntegerBounds range = bounds.value_or(limits_of(type));
  codec.set_integer_step(step);
  codec.set_integer_low(range.low);
  codec.set_integer_high(range.high);
  codec.set_clamp(clamp);
  const std::uint64_t error = step / 2;
  codec.set_max_error(static_cast<double>(error));
  design.may_grow = design.is_lossy = step > 1 || clamp;

  const auto code_of = [&](std::uint64_t value) {
    const FieldCodec probe{.kind = CodecKind::integer,
                           .type = type,
                           .code_cells = 2,
                           .integer_step = step,
                           .integer_low = range.low,
                           .integer_high = range.high};
    std::array<Cell, 2> cells{static_cast<Cell>(value), static_cast<Cell>(value >> 32)};
    (void)quantize_integer(probe, cells.data(), cells.data());
    return load_wide(cells.data(), 2);
  };
  if (!bounds) {
    design.codes = {{""}};
    if (cells_of(type) == 2) design.codes.push_back({":high"});
    return design;
  }
  codec.set_first_code(code_of(range.low));
  const unsigned width = width_for_codes(code_of(range.high) - code_of(range.low));
  design.codes = {{"", Range{0, std::min(width, 32U)}}};
  if (width > 32) design.codes.push_back({":high", Range{0, width - 32}});
  return design;
}

CodecDesign design_integer(const Setting& rule, ValueType type) {
  if (const std::optional<Setting> bits = rule.find("bits"))
    bits->fail(R"(an integer's bits follow from "min", "max" and "step"; remove "bits")");
  constexpr std::int64_t longest_step = std::int64_t{1} << 30;
  const std::optional<Setting> error = rule.find("max_error");
  const std::optional<Setting> given_step = rule.find("step");
  std::int64_t step =
      error ? 2 * static_cast<std::int64_t>(std::min(error->positive(), 0x1p29 - 1)) + 1 : 1;
  if (given_step) step = given_step->integer(1, error ? step : longest_step);

  std::optional<IntegerBounds> bounds;
  if (rule.has("min") || rule.has("max")) {
    const std::optional<Setting> low = rule.find("min");
    bounds = {low ? read_value(*low, type) : 0,
              read_value(rule.need("max", "a range needs its upper end"), type)};
    if (!low && is_signed(type)) (void)rule.need("min", "a signed field's range needs both ends");
    refuse_upside_down(rule, is_signed(type) ? static_cast<std::int64_t>(bounds->low) >
                                                   static_cast<std::int64_t>(bounds->high)
                                             : bounds->low > bounds->high);
  }
  if (rule.is_set("clamp") && !bounds) rule.fail(R"("clamp" needs a range: add "min" and "max")");
  return design_integer(type, static_cast<std::uint64_t>(step), bounds, rule.is_set("clamp"));
}

CodecDesign design_minifloat(const Setting& rule, ValueType type, const MinifloatFormat& format) {
  CodecDesign design = blank_design(pb::Codec::MINIFLOAT, type);
  const unsigned magnitude_bits = format.exponent_bits + format.mantissa_bits;
  if (format.exponent_bits == 1 && format.has_infinity)
    rule.fail("too few bits: reserving the highest exponent takes two exponent bits");
  const double least_step = minifloat_value(format, 1) - minifloat_value(format, 0);
  if (type == ValueType::f32 &&
      (minifloat_value(format, greatest_finite_code(format)) > std::numeric_limits<float>::max() ||
       least_step < std::numeric_limits<float>::denorm_min())) {
    rule.fail(
        "this format reaches beyond a float's own range; change its bias or its exponent bits");
  }
  pb::Codec::Format& stored = *design.codec.mutable_format();
  stored.set_has_sign(format.has_sign);
  stored.set_exponent_bits(format.exponent_bits);
  stored.set_mantissa_bits(format.mantissa_bits);
  stored.set_bias(format.bias);
  stored.set_has_zero(format.has_zero);
  stored.set_has_infinity(format.has_infinity);
  design.codec.set_clamp(rule.is_set("clamp"));
  design.codes = {{"", Range{format.has_sign ? 0 - (Cell{1} << magnitude_bits) : 0,
                             magnitude_bits + (format.has_sign ? 1 : 0)}}};
  design.is_lossy = true;
  design.may_grow = design.codec.clamp();
  return design;
}

CodecDesign design_custom_float(const Setting& rule, ValueType type) {
  const char* const why = "a custom float needs its exponent and mantissa bits";
  MinifloatFormat format;
  format.has_sign = !rule.has("sign") || rule.is_set("sign");
  format.exponent_bits = static_cast<unsigned>(rule.need("exponent_bits", why).integer(1, 8));
  format.mantissa_bits = static_cast<unsigned>(rule.need("mantissa_bits", why).integer(0, 23));
  const std::optional<Setting> bias = rule.find("bias");
  format.bias =
      bias ? static_cast<int>(bias->integer(-256, 256)) : (1 << (format.exponent_bits - 1)) - 1;
  const std::optional<Setting> given = rule.find("reserved");
  const std::size_t reserved = given ? given->one_of({"neither", "zero", "infinity", "both"}) : 3;
  format.has_zero = (reserved & 1) != 0;
  format.has_infinity = (reserved & 2) != 0;
  return design_minifloat(rule, type, format);
}

/// `min` and `max` are magnitudes here: the least and greatest that must hold the bound.
CodecDesign design_relative(const Setting& rule, ValueType type) {
  const Setting error = rule.need("max_relative_error", "");
  if (error.positive() < 0x1p-23 || error.real() > 0.5)
    error.fail("a relative error must be from 0.00000012 to 0.5");
  MinifloatFormat format{true, 8,    static_cast<unsigned>(std::ceil(-std::log2(error.real()))) - 1,
                         127,  true, true};
  if (const std::optional<Bounds> bounds = read_bounds(rule)) {
    if (bounds->low < 0x1p-100 || bounds->high > 0x1p100)
      rule.fail(R"(here "min" and "max" are magnitudes, so both must be above zero)");
    const int lowest = std::ilogb(bounds->low);
    const int highest = std::ilogb(bounds->high * (1 + error.real() * 2));
    format.exponent_bits = width_for_codes(static_cast<unsigned>(highest - lowest + 1));
    format.bias = static_cast<int>(low_bits(format.exponent_bits)) - highest;
    format.has_infinity = false;
    if (format.exponent_bits == 8) format = {true, 8, format.mantissa_bits, 127, true, true};
  }
  CodecDesign design = design_minifloat(rule, type, format);
  design.codec.set_bound(error.real());
  return design;
}

CodecDesign design_constant(const Setting& rule, ValueType type) {
  CodecDesign design = blank_design(pb::Codec::CONSTANT, type);
  const std::optional<Setting> value = rule.find("value");
  add_constant(design.codec, type, value ? read_value(*value, type) : 0);
  design.codec.set_clamp(rule.is_set("clamp"));
  design.may_grow = design.is_lossy = design.codec.clamp();
  return design;
}

}  // namespace

CodecDesign blank_design(pb::Codec::Kind kind, ValueType type, unsigned values) {
  CodecDesign design;
  design.codec.set_kind(kind);
  design.codec.set_type(static_cast<pb::Codec::Type>(type));
  design.codec.set_value_cells(values * cells_of(type));
  return design;
}

CodecDesign design_number(const Rule& rule, ValueType type) {
  const Setting& setting = rule.setting;
  switch (rule.coding) {
    case Coding::constant: return design_constant(setting, type);
    case Coding::color:
      return design_fixed(setting, type, read_step(setting, Bounds{0, 1}, 1.0 / 255), Bounds{0, 1});
    case Coding::angle: return design_angle(setting, type);
    case Coding::half: return design_minifloat(setting, type, {true, 5, 10, 15, true, true});
    case Coding::custom_float: return design_custom_float(setting, type);
    case Coding::relative: return design_relative(setting, type);
    case Coding::pair: return design_integer(type, 1, limits_of(type), false);
    default: break;
  }
  if (!is_real(type)) return design_integer(setting, type);
  const std::optional<Bounds> bounds = read_bounds(setting);
  return design_fixed(setting, type, read_step(setting, bounds), bounds);
}

CodecDesign design_cell_axis(const Rule& rule, ValueType type, std::size_t axis, Cell size) {
  const auto along = [&](const char* key) -> std::optional<Setting> {
    std::optional<Setting> given = rule.setting.find(key);
    if (!given || !given->is_array()) return given;
    if (given->items().size() != rule.parts.size())
      given->fail("give one number, or one for each axis");
    return given->items()[axis];
  };
  const std::optional<Setting> low = along("min");
  const std::optional<Setting> step = along("step");
  if (is_real(type)) {
    const double length = step ? step->positive() : 1;
    const double first = std::nearbyint((low ? low->real() : 0) / length);
    if (low && std::abs(first * length - low->real()) > length * 1e-6)
      low->fail(R"("min" must be a whole number of steps)");
    if (std::abs(first) > 0x1p29) rule.setting.fail(R"("min" is too many steps from zero)");
    return design_fixed(rule.setting, type, length,
                        Bounds{first * length, (first + size - 1) * length});
  }
  const std::int64_t length = step ? step->integer(1, 1 << 30) : 1;
  const std::int64_t first = low ? low->integer(is_signed(type) ? -(1 << 30) : 0, 1 << 30) : 0;
  const std::int64_t last = first + (size - 1) * length;
  if (first % length != 0 || last > std::numeric_limits<std::int32_t>::max()) {
    rule.setting.fail(
        R"("min" must be a whole number of steps, and the last cell must fit 31 bits)");
  }
  return design_integer(
      type, static_cast<std::uint64_t>(length),
      IntegerBounds{static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(last)},
      rule.setting.is_set("clamp"));
}

CodecDesign design_grid(double step) {
  CodecDesign design = blank_design(pb::Codec::GRID, ValueType::f32);
  design.codec.set_step(step);
  design.codec.set_inverse_step(1 / step);
  design.codec.set_low(-0x1p30 * step);
  design.codec.set_high(0x1p30 * step);
  design.codes = {{""}, {":rest"}};
  return design;
}

std::uint64_t read_value(const Setting& setting, ValueType type) {
  if (type == ValueType::f32) return std::bit_cast<Cell>(static_cast<float>(setting.real()));
  if (type == ValueType::f64) return std::bit_cast<std::uint64_t>(setting.real());
  if (setting.is_boolean()) return setting.boolean() ? 1 : 0;
  if (type == ValueType::u64 && setting.is_text()) {  // TOML's own integers stop at 2^63 - 1.
    const std::string text = setting.text();
    std::uint64_t value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error == std::errc() && end == text.data() + text.size()) return value;
  }
  const IntegerBounds limits = limits_of(type == ValueType::u64 ? ValueType::i64 : type);
  return static_cast<std::uint64_t>(
      setting.integer(is_signed(type) ? static_cast<std::int64_t>(limits.low) : 0,
                      static_cast<std::int64_t>(limits.high)));
}

void add_constant(pb::Codec& codec, ValueType type, std::uint64_t bits) {
  for (unsigned i = 0; i < cells_of(type); ++i)
    codec.add_constants(static_cast<Cell>(bits >> (32 * i)));
}

}  // namespace tightwire
