#include "codec/quantize/quantizer.hpp"

#include <algorithm>
#include <array>

#include "codec/quantize/number_codecs.hpp"
#include "codec/quantize/rotation_codecs.hpp"

namespace tightwire {
namespace {

using Cells = std::array<Cell, max_codec_cells>;

bool quantize_one(const FieldCodec& codec, const Cells& value, Cells& code) noexcept {
  const auto is_constant = [&] {
    return std::equal(codec.constants.begin(), codec.constants.end(), value.begin());
  };
  switch (codec.kind) {
    case CodecKind::exact: code = value; return true;
    case CodecKind::fixed: return quantize_fixed(codec, value.data(), code.data());
    case CodecKind::integer: return quantize_integer(codec, value.data(), code.data());
    case CodecKind::minifloat: return quantize_minifloat(codec, value.data(), code.data());
    case CodecKind::constant: return codec.clamp || is_constant();
    case CodecKind::common: code[0] = is_constant() ? 0 : 1; return true;
    case CodecKind::cell:
      // The constants are each digit's lowest code and its count of codes.
      for (std::size_t i = codec.value_cells; i-- > 0;) {
        code[0] = code[0] * codec.constants[2 * i + 1] + (value[i] - codec.constants[2 * i]);
      }
      return true;
    default: return quantize_rotation(codec, value.data(), code.data());
  }
}

void restore_one(const FieldCodec& codec, Cells code, Cells& value) noexcept {
  switch (codec.kind) {
    case CodecKind::exact: value = code; break;
    case CodecKind::fixed: restore_fixed(codec, code.data(), value.data()); break;
    case CodecKind::integer: restore_integer(codec, code.data(), value.data()); break;
    case CodecKind::minifloat: restore_minifloat(codec, code.data(), value.data()); break;
    case CodecKind::constant:
    case CodecKind::common: std::ranges::copy(codec.constants, value.begin()); break;
    case CodecKind::cell:
      for (std::size_t i = 0; i < codec.value_cells; ++i) {
        value[i] = code[0] % codec.constants[2 * i + 1] + codec.constants[2 * i];
        code[0] /= codec.constants[2 * i + 1];
      }
      break;
    default: restore_rotation(codec, code.data(), value.data());
  }
}

Cells gather(const Cell* column, unsigned count, std::size_t stride) noexcept {
  Cells row{};
  for (std::size_t i = 0; i < count; ++i) row[i] = column[i * stride];
  return row;
}

void scatter(const Cells& row, Cell* column, unsigned count, std::size_t stride) noexcept {
  for (std::size_t i = 0; i < count; ++i) column[i * stride] = row[i];
}

[[gnu::noinline]] bool quantize_rows(const FieldCodec& codec, const CodecColumns& columns,
                                     Cell* missed, bool only_flagged) noexcept {
  bool any = false;
  for (std::size_t row = 0; row < columns.rows; ++row) {
    if (only_flagged && missed[row] == 0) continue;
    Cells code{};
    const bool held =
        quantize_one(codec, gather(columns.values + row, codec.value_cells, columns.stride), code);
    scatter(code, columns.codes + row, codec.code_cells, columns.stride);
    missed[row] = held ? 0 : 1;
    any |= !held;
  }
  return any;
}

[[gnu::noinline]] void restore_rows(const FieldCodec& codec, const CodecColumns& columns) noexcept {
  for (std::size_t row = 0; row < columns.rows; ++row) {
    if (codec.kind == CodecKind::common && columns.codes[row] != 0) continue;
    Cells value{};
    restore_one(codec, gather(columns.codes + row, codec.code_cells, columns.stride), value);
    scatter(value, columns.values + row, codec.value_cells, columns.stride);
  }
}

}  // namespace

bool Quantizer::quantize(const FieldCodec& codec, const CodecColumns& columns,
                         Cell* missed) const noexcept {
  if (!has_kernel(codec)) return quantize_rows(codec, columns, missed, false);
  const PlacedCodec placed{&codec, 0, 0};
  return kernels_.quantize(&placed, &placed + 1, columns, missed) &&
         quantize_rows(codec, columns, missed, true);
}

void Quantizer::restore(const FieldCodec& codec, const CodecColumns& columns) const noexcept {
  const PlacedCodec placed{&codec, 0, 0};
  if (has_kernel(codec)) {
    kernels_.restore(&placed, &placed + 1, columns);
  } else {
    restore_rows(codec, columns);
  }
}

}  // namespace tightwire
