#pragma once

#include "codec/bits/pack.hpp"
#include "codec/quantize/field_codec.hpp"

namespace tightwire::TIGHTWIRE_VARIANT {

/// The number of steps nearest to `value`, after bringing it into range. NaN counts as `low`.
template <class Reals>
inline Reals nearest_steps(const FieldCodec& codec, Reals value, Reals& in_range) {
  in_range = value > codec.high ? splat<Reals>(codec.high) : value;
  in_range = value >= codec.low ? in_range : splat<Reals>(codec.low);
  return round_even(in_range * codec.inverse_step);
}

}  // namespace tightwire::TIGHTWIRE_VARIANT
