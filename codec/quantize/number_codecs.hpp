#pragma once

// The codecs for one number. Each `quantize` writes a valid code whatever the value, and returns
// false when restoring it would break the rule; the caller then sends the value's own bits too
// (spec, "Escapes"). Each `restore` takes any code.

#include "codec/quantize/field_codec.hpp"

namespace tightwire {

[[nodiscard]] std::uint64_t load_wide(const Cell* cells, unsigned count) noexcept;
void store_wide(Cell* cells, unsigned count, std::uint64_t value) noexcept;
[[nodiscard]] double load_real(const Cell* cells, ValueType type) noexcept;
void store_real(Cell* cells, ValueType type, double value) noexcept;

[[nodiscard]] bool quantize_fixed(const FieldCodec& codec, const Cell* value, Cell* code) noexcept;
void restore_fixed(const FieldCodec& codec, const Cell* code, Cell* value) noexcept;

[[nodiscard]] bool quantize_integer(const FieldCodec& codec, const Cell* value,
                                    Cell* code) noexcept;
void restore_integer(const FieldCodec& codec, const Cell* code, Cell* value) noexcept;

[[nodiscard]] bool quantize_minifloat(const FieldCodec& codec, const Cell* value,
                                      Cell* code) noexcept;
void restore_minifloat(const FieldCodec& codec, const Cell* code, Cell* value) noexcept;

/// The value of a finite code without its sign bit.
[[nodiscard]] double minifloat_value(const MinifloatFormat& format, Cell magnitude) noexcept;
[[nodiscard]] Cell greatest_finite_code(const MinifloatFormat& format) noexcept;

}  // namespace tightwire
