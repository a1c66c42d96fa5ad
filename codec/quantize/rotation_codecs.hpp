#pragma once

#include "codec/quantize/field_codec.hpp"

namespace tightwire {

/// Any of the quaternion codecs, under the contract of `number_codecs.hpp`. A result, coded again,
/// comes back unchanged, so that the error does not grow over hops.
[[nodiscard]] bool quantize_rotation(const FieldCodec& codec, const Cell* value,
                                     Cell* code) noexcept;
void restore_rotation(const FieldCodec& codec, const Cell* code, Cell* value) noexcept;

}  // namespace tightwire
