#include "codec/quantize/rotation_codecs.hpp"

#include <algorithm>
#include <array>

#include "codec/quantize/number_codecs.hpp"
#include "codec/quantize/quaternion.hpp"
#include "codec/quantize/trigonometry.hpp"

namespace tightwire {
namespace {

using portable::One;
using portable::round_even;
using Rotation = portable::Quaternion<double>;
using Parts = portable::ThreeParts<double>;
using Code = std::array<Cell, 4>;
using Value = std::array<Cell, 8>;

Cell to_cell(double steps) noexcept { return portable::round_to_cell<One>(steps); }

Rotation load_rotation(const FieldCodec& codec, const Cell* cells) noexcept {
  const auto part = [&](std::size_t i) {
    return load_real(cells + i * cells_of(codec.type), codec.type);
  };
  return {part(0), part(1), part(2), part(3)};
}

Value restored(const FieldCodec& codec, const Code& code) noexcept {
  Value value{};
  restore_rotation(codec, code.data(), value.data());
  return value;
}

bool is_faithful(const FieldCodec& codec, const Rotation& wanted, const Code& code) noexcept {
  const Rotation got = load_rotation(codec, restored(codec, code).data());
  return portable::is_unit(dot(got, got)) != 0 && is_within_angle(codec, wanted, got) != 0;
}

bool is_exact(const FieldCodec& codec, const Cell* value, const Code& code) noexcept {
  return std::equal(value, value + codec.value_cells, restored(codec, code).begin());
}

Code code_of(const FieldCodec& codec, const Parts& parts) noexcept {
  const double limit = codec.code_limit;
  const auto part = [&](double steps) { return to_cell(std::clamp(steps, -limit, limit)); };
  return {portable::selector_of<One>(parts), part(parts.a), part(parts.b), part(parts.c)};
}

Code smallest_three(const FieldCodec& codec, const Cell* value, const Rotation& q) noexcept {
  double margin = 0;
  const double largest = portable::largest_part<One>(q, margin);
  if (margin <= portable::near_tie_steps * codec.step) {
    for (const double index : {0.0, 1.0, 2.0, 3.0}) {
      const Code code = code_of(codec, portable::drop_part<One>(codec, q, index));
      if (is_exact(codec, value, code)) return code;
    }
  }
  // Rounding some parts the other way can offset the error of the dropped part. That allows steps
  // 1.7 times as long as plain rounding does.
  const Parts exact = portable::drop_part<One>(codec, q, largest);
  const auto rounded = [](double steps, bool other_way) {
    const double nearest = round_even(steps);
    if (!other_way) return nearest;
    return steps < nearest ? nearest - 1 : nearest + 1;
  };
  for (unsigned ways = 0; ways < 8; ++ways) {
    const Code code =
        code_of(codec, {largest, exact.sign, rounded(exact.a, (ways & 1) != 0),
                        rounded(exact.b, (ways & 2) != 0), rounded(exact.c, (ways & 4) != 0)});
    if (is_faithful(codec, q, code)) return code;
  }
  return code_of(codec, exact);
}

Code dropped_w(const FieldCodec& codec, const Rotation& q) noexcept {
  // What is unit but for rounding is left alone, so that whole floats keep their bits.
  const double square = dot(q, q);
  const double length = std::fabs(square - 1) <= 0x1p-21 ? 1 : std::sqrt(square);
  const auto part = [&](double value) {
    if (codec.code_limit == 0) return One::to_float(value / length);
    return to_cell(std::clamp(value / length, -1.0, 1.0) * codec.code_limit);
  };
  return {q.w < 0 ? 1U : 0U, part(q.x), part(q.y), part(q.z)};
}

/// The codes are half angles. Going by their sum and difference stays accurate at gimbal lock.
Code euler(const FieldCodec& codec, const Rotation& q) noexcept {
  const double quarter = codec.code_limit;
  const auto length = [](double x, double y) { return std::sqrt(x * x + y * y); };
  double difference = quarter_turns_of(q.w + q.y, q.z - q.x);
  double sum = quarter_turns_of(q.w - q.y, q.z + q.x);
  const double pitch = round_even(
      (quarter_turns_of(length(q.w - q.y, q.z + q.x), length(q.w + q.y, q.z - q.x)) - 0.5) *
      quarter);
  if (2 * pitch == quarter) sum = difference;
  if (2 * pitch == -quarter) difference = sum;

  // Half a turn of a half angle only changes the sign of the quaternion.
  Cell sign = 0;
  const auto reduced = [&](double quarter_turns) {
    double steps = round_even(quarter_turns * quarter);
    if (steps >= quarter || steps < -quarter) {
      steps += steps < 0 ? 2 * quarter : -2 * quarter;
      sign ^= 1;
    }
    return to_cell(steps);
  };
  const Cell yaw = reduced((sum + difference) / 2);
  const Cell roll = reduced((sum - difference) / 2);
  return {sign, yaw, to_cell(pitch), roll};
}

Rotation from_euler(const FieldCodec& codec, const Cell* code) noexcept {
  const auto [cy, sy] = direction_at(One::as_signed(code[1]), codec.code_limit);
  const auto [cp, sp] = direction_at(One::as_signed(code[2]), codec.code_limit);
  const auto [cr, sr] = direction_at(One::as_signed(code[3]), codec.code_limit);
  const double sign = (code[0] & 1) != 0 ? -1 : 1;
  return {(sr * cp * cy - cr * sp * sy) * sign + 0.0, (cr * sp * cy + sr * cp * sy) * sign + 0.0,
          (cr * cp * sy - sr * sp * cy) * sign + 0.0, (cr * cp * cy + sr * sp * sy) * sign + 0.0};
}

Code one_axis(const FieldCodec& codec, const Rotation& q) noexcept {
  const double along = std::array{q.x, q.y, q.z}[codec.axis];
  const double quarter = codec.code_limit;
  const double steps = round_even(quarter_turns_of(q.w, along) * quarter);
  return {to_cell(steps == 2 * quarter ? -steps : steps)};
}

/// The best code for a value, and whether it holds the angle.
bool choose(const FieldCodec& codec, const Cell* value, Code& code) noexcept {
  const Rotation q = load_rotation(codec, value);
  if (portable::is_unit(dot(q, q)) == 0) {
    code = {codec.kind == CodecKind::smallest_three ? 4U : 0U};
    return false;
  }
  switch (codec.kind) {
    case CodecKind::smallest_three: code = smallest_three(codec, value, q); break;
    case CodecKind::dropped_w: code = dropped_w(codec, q); break;
    case CodecKind::euler: code = euler(codec, q); break;
    default: code = one_axis(codec, q);
  }
  return is_faithful(codec, q, code);
}

}  // namespace

bool quantize_rotation(const FieldCodec& codec, const Cell* value, Cell* code) noexcept {
  Code chosen{};
  const bool held = choose(codec, value, chosen);
  std::copy_n(chosen.begin(), codec.code_cells, code);
  if (!held || codec.kind == CodecKind::smallest_three) return held;

  // Smallest three is stable by construction. The others prove it on a second hop.
  const Value result = restored(codec, chosen);
  return !choose(codec, result.data(), chosen) || is_exact(codec, result.data(), chosen);
}

void restore_rotation(const FieldCodec& codec, const Cell* code, Cell* value) noexcept {
  Rotation q{};
  if (codec.kind == CodecKind::smallest_three) {
    q = portable::restore_parts<One>(codec,
                                     portable::parts_of<One>(code[0], code[1], code[2], code[3]));
  } else if (codec.kind == CodecKind::dropped_w) {
    const auto part = [&](Cell cell) {
      if (codec.code_limit != 0) return One::from_integer(cell) / codec.code_limit;
      const double whole = One::from_float(cell);
      return std::fabs(whole) <= 2 ? whole : 0;
    };
    q = {part(code[1]), part(code[2]), part(code[3]), 0};
    q.w = portable::missing_part<One>(q.x, q.y, q.z) * ((code[0] & 1) != 0 ? -1 : 1) + 0.0;
  } else if (codec.kind == CodecKind::euler) {
    q = from_euler(codec, code);
  } else {
    const auto [cosine, sine] = direction_at(One::as_signed(code[0]), codec.code_limit);
    q = {codec.axis == 0 ? sine : 0, codec.axis == 1 ? sine : 0, codec.axis == 2 ? sine : 0,
         cosine};
  }
  for (const double part : {q.x, q.y, q.z, q.w}) {
    store_real(value, codec.type, part);
    value += cells_of(codec.type);
  }
}

}  // namespace tightwire
