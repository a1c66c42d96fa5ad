#pragma once

// A field codec is only a map between a value and integer codes (spec, "Field codecs").

#include <string>

#include "codec/bits/bytes.hpp"

namespace tightwire {

enum class CodecKind : std::uint8_t {
  exact,           ///< The value's own bits.
  fixed,           ///< The nearest multiple of a step.
  grid,            ///< A multiple of a step and what is left over, so exact.
  integer,         ///< An integer in a range, or the nearest multiple of a step.
  minifloat,       ///< A float with fewer bits.
  constant,        ///< No code at all.
  common,          ///< One flag that says whether the value differs from the usual one.
  common_text,     ///< The same for a string.
  cell,            ///< Several codes as the digits of one.
  smallest_three,  ///< The quaternion codecs take x, y, z and w.
  dropped_w,
  euler,
  one_axis,
};

enum class ValueType : std::uint8_t { f32, f64, i32, u32, i64, u64 };

/// How many cells a value takes: the low half first.
[[nodiscard]] constexpr unsigned cells_of(ValueType type) noexcept {
  return type == ValueType::f64 || type == ValueType::i64 || type == ValueType::u64 ? 2 : 1;
}

[[nodiscard]] constexpr bool is_real(ValueType type) noexcept {
  return type == ValueType::f32 || type == ValueType::f64;
}

[[nodiscard]] constexpr bool is_signed(ValueType type) noexcept {
  return type == ValueType::i32 || type == ValueType::i64;
}

[[nodiscard]] constexpr bool is_rotation(CodecKind kind) noexcept {
  return kind >= CodecKind::smallest_three;
}

struct MinifloatFormat {
  bool has_sign = false;
  unsigned exponent_bits = 0;
  unsigned mantissa_bits = 0;
  int bias = 0;
  bool has_zero = false;      ///< The lowest exponent holds zero and the subnormals.
  bool has_infinity = false;  ///< The highest exponent holds infinity and NaN.
};

/// The parameters of every kind; `plan.proto` says which kind reads which.
struct FieldCodec {
  CodecKind kind = CodecKind::exact;
  ValueType type = ValueType::f32;
  unsigned value_cells = 0;
  unsigned code_cells = 0;
  bool clamp = false;
  double step = 0;
  double inverse_step = 0;
  double bound = 0;
  double low = 0;
  double high = 0;
  double turn = 0;
  std::uint64_t integer_step = 0;
  std::uint64_t integer_low = 0;
  std::uint64_t integer_high = 0;
  std::uint64_t first_code = 0;
  unsigned code_limit = 0;
  unsigned axis = 0;
  MinifloatFormat format;
  std::vector<Cell> constants;
  std::string text;
};

/// The most cells that a codec takes or gives.
inline constexpr unsigned max_codec_cells = 16;

/// Whether a codec has a whole-column form: those for `float` that carry most traffic.
[[nodiscard]] inline bool has_kernel(const FieldCodec& codec) noexcept {
  return codec.type == ValueType::f32 &&
         (codec.kind == CodecKind::fixed
              ? codec.code_limit == 0 && codec.turn == 0
              : codec.kind == CodecKind::grid || codec.kind == CodecKind::smallest_three);
}

/// A codec, and where its columns start.
struct PlacedCodec {
  const FieldCodec* codec;
  std::uint32_t value_column;
  std::uint32_t code_column;
};

/// Adjacent columns of a table. Rows from `rows` up to `stride` are padding, which may be
/// overwritten; `stride` is 1 or a multiple of 8.
struct CodecColumns {
  Cell* values;
  Cell* codes;
  std::size_t rows;
  std::size_t stride;
};

}  // namespace tightwire
