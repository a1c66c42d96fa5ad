#include "codec/simulate/error_log.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "codec/bits/varint.hpp"
#include "codec/quantize/number_codecs.hpp"

namespace tightwire {
namespace {

using Wide = long double;

struct Error {
  double size, bound;
};

/// In degrees, and infinite unless both are unit.
double angle_between(const std::vector<Number>& a, const std::vector<Number>& b) {
  const auto length = [](const std::vector<Number>& q) {
    Wide squares = 0;
    for (const Number& part : q) squares += part.value * part.value;
    return std::sqrt(squares);
  };
  const Wide a_length = length(a);
  const Wide b_length = length(b);
  if (!(std::abs(a_length - 1) <= 0.001L && std::abs(b_length - 1) <= 0.001L)) return HUGE_VAL;
  Wide squares = 0;
  for (std::size_t i = 0; i < 4; ++i) {
    const Wide gap = a[i].value / a_length - b[i].value / b_length;
    squares += gap * gap;
  }
  const auto chord = static_cast<double>(std::sqrt(squares));
  return 4 * std::asin(std::min(1.0, chord / 2)) * 180 / std::numbers::pi;
}

/// The error of one changed number, and the most that its codec allows there.
Error error_of(const BoundCodec& bound, Wide sent, Wide got) {
  const FieldCodec& codec = bound.codec;
  Wide low = codec.low;
  Wide high = codec.high;
  if (codec.kind == CodecKind::integer) {
    const auto value = [&](std::uint64_t bits) {
      return is_signed(codec.type) ? static_cast<Wide>(static_cast<std::int64_t>(bits))
                                   : static_cast<Wide>(bits);
    };
    low = value(codec.integer_low);
    high = value(codec.integer_high);
  } else if (codec.kind == CodecKind::minifloat) {
    high = minifloat_value(codec.format, greatest_finite_code(codec.format));
    low = codec.format.has_sign ? -high : minifloat_value(codec.format, 0);
    if (codec.clamp && std::isnan(sent) && !codec.format.has_infinity) sent = high;
    const Wide least = minifloat_value(codec.format, 0);
    if (codec.clamp && std::abs(sent) < least) sent = std::copysign(least, sent);
  } else if (codec.kind != CodecKind::fixed) {
    return {codec.kind == CodecKind::constant && codec.clamp ? 0 : HUGE_VAL, 0};
  }
  if (codec.clamp) sent = std::clamp(sent, low, high);
  if (codec.turn != 0 && !(sent >= low && sent <= high)) {
    return {
        static_cast<double>(std::abs(std::remainder(sent - got, static_cast<Wide>(codec.turn)))),
        bound.max_error + codec.turn * 1e-6};
  }
  const double error =
      sent >= low && sent <= high ? static_cast<double>(std::abs(sent - got)) : HUGE_VAL;
  if (codec.kind != CodecKind::minifloat) return {error, bound.max_error};
  const double half_step = std::ldexp(0.5, -static_cast<int>(codec.format.mantissa_bits));
  const double scale =
      std::max(static_cast<double>(std::abs(sent)),
               codec.bound != 0 || !codec.format.has_zero
                   ? 0
                   : minifloat_value(codec.format, Cell{1} << codec.format.mantissa_bits));
  return {error == 0 ? 0 : error / scale, codec.bound != 0 ? codec.bound : half_step};
}

}  // namespace

void read_numbers(ValueType type, std::span<const Cell> cells, std::vector<Number>& numbers) {
  const std::size_t width = cells_of(type);
  numbers.resize(cells.size() / width);
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const Cell* const first = &cells[i * width];
    Number& number = numbers[i];
    number.bits = type == ValueType::i32 ? sign_extend(*first) : load_wide(first, cells_of(type));
    if (is_real(type)) {
      number.value = load_real(first, type);
    } else {
      number.value = is_signed(type) ? static_cast<Wide>(static_cast<std::int64_t>(number.bits))
                                     : static_cast<Wide>(number.bits);
    }
  }
}

std::vector<Number> numbers_in(const FieldCodec& codec, std::span<const Cell> cells) {
  std::vector<Number> numbers;
  read_numbers(codec.type, cells, numbers);
  return numbers;
}

std::string ErrorLog::judge(const BoundCodec& bound, const std::vector<Number>& sent,
                            const std::vector<Number>& got) {
  Error error{0, bound.max_error};
  if (!std::ranges::equal(sent, got, {}, &Number::bits, &Number::bits)) {
    error = is_rotation(bound.codec.kind) ? Error{angle_between(sent, got), bound.max_error}
                                          : error_of(bound, sent[0].value, got[0].value);
  }
  if (!(error.size <= error.bound)) {
    return fmt::format("{} went from {} to {}: an error of {}, over {}", bound.name, sent[0].value,
                       got[0].value, error.size, error.bound);
  }
  if (error.bound == 0) return "";
  Entry*& known = by_codec_[&bound];
  if (known == nullptr) known = &fields[bound.name];
  Entry& entry = *known;
  entry.worst = std::max(entry.worst, error.size);
  entry.bound = error.bound;
  const auto bins = static_cast<double>(entry.histogram.size());
  ++entry.histogram[static_cast<std::size_t>(std::min(bins - 1, bins * error.size / error.bound))];
  return "";
}

}  // namespace tightwire
