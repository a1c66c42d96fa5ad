#pragma once

// The quaternion arithmetic that the kernels and the codecs for one row share.

#include "codec/bits/pack.hpp"
#include "codec/quantize/field_codec.hpp"

namespace tightwire::TIGHTWIRE_VARIANT {

template <class Reals>
struct Quaternion {
  Reals x, y, z, w;
};

/// Smallest three: the index of the dropped part, its sign, and the other parts as whole steps.
template <class Reals>
struct ThreeParts {
  Reals index, sign, a, b, c;
};

template <class Reals>
inline Reals dot(const Quaternion<Reals>& p, const Quaternion<Reals>& q) {
  return ((p.x * q.x + p.y * q.y) + p.z * q.z) + p.w * q.w;
}

/// Whether a squared length is that of a unit quaternion, within 0.001 less a float's rounding.
template <class Reals>
inline auto is_unit(Reals square) {
  return (square >= 0.998002) & (square <= 1.002);
}

/// Whether two unit quaternions are within the codec's angle, sign included.
template <class Reals>
inline auto is_within_angle(const FieldCodec& codec, const Quaternion<Reals>& p,
                            const Quaternion<Reals>& q) {
  const Reals cosine = dot(p, q);
  return (cosine > 0) & (cosine * cosine >= codec.bound * (dot(p, p) * dot(q, q)));
}

/// The part that completes a unit quaternion.
template <class P, class Reals>
inline Reals missing_part(Reals a, Reals b, Reals c) {
  const Reals rest = 1 - ((a * a + b * b) + c * c);
  return P::sqrt(rest > 0 ? rest : Reals{});
}

/// The lowest index among the parts of the greatest magnitude. `margin` gets its lead on the next.
template <class P, class Reals>
inline Reals largest_part(const Quaternion<Reals>& q, Reals& margin) {
  const Reals x = P::abs(q.x);
  const Reals y = P::abs(q.y);
  const Reals z = P::abs(q.z);
  const Reals w = P::abs(q.w);
  const Reals front = y > x ? y : x;
  const Reals back = w > z ? w : z;
  const Reals runner_up = back > front ? (w > z ? z : w) : (y > x ? x : y);
  const Reals best = back > front ? back : front;
  const Reals other = back > front ? front : back;
  margin = best - (runner_up > other ? runner_up : other);
  return back > front ? (w > z ? splat<Reals>(3.0) : splat<Reals>(2.0))
                      : (y > x ? splat<Reals>(1.0) : Reals{});
}

template <class Reals>
inline Reals by_index(Reals index, Reals first, Reals second, Reals third, Reals fourth) {
  return index < 2 ? (index == 0 ? first : second) : (index == 2 ? third : fourth);
}

/// The parts other than `index`, in steps and not yet rounded. They are those of the quaternion
/// turned so that the dropped part is a positive w. Whichever part that is, they then change with
/// the angular velocity about x, y and z, which lets a predictor use one.
template <class P, class Reals>
inline ThreeParts<Reals> drop_part(const FieldCodec& codec, const Quaternion<Reals>& q,
                                   Reals index) {
  const Reals sign =
      by_index(index, q.x, q.y, q.z, q.w) < 0 ? splat<Reals>(-1.0) : splat<Reals>(1.0);
  const Reals scale = sign * codec.inverse_step / P::sqrt(dot(q, q));
  return {index, sign, by_index(index, -q.w, q.z, -q.y, q.x) * scale,
          by_index(index, -q.z, -q.w, q.x, q.y) * scale,
          by_index(index, q.y, -q.x, -q.w, q.z) * scale};
}

template <class P, class Reals>
inline Quaternion<Reals> restore_parts(const FieldCodec& codec, const ThreeParts<Reals>& parts) {
  const Reals a = parts.a * codec.step;
  const Reals b = parts.b * codec.step;
  const Reals c = parts.c * codec.step;
  const Reals d = missing_part<P>(a, b, c);
  // Adding zero turns -0 into 0, which proto3 leaves out.
  const auto part = [&](Reals first, Reals second, Reals third, Reals fourth) {
    return by_index(parts.index, first, second, third, fourth) * parts.sign + 0.0;
  };
  return {part(d, -c, b, a), part(c, d, -a, b), part(-b, a, d, c), part(-a, -b, -c, d)};
}

/// The first code: 1 to 4 name a positive dropped part, 5 to 8 a negative one.
template <class P, class Reals>
inline P::Cells selector_of(const ThreeParts<Reals>& parts) {
  return round_to_cell<P>(parts.index + (3 - 2 * parts.sign));
}

template <class P, class Cells>
inline ThreeParts<typename P::Reals> parts_of(Cells selector, Cells a, Cells b, Cells c) {
  return {P::from_integer((selector - 1) & 3), P::from_integer(1 - ((selector - 1) >> 1 & 2)),
          P::from_integer(a), P::from_integer(b), P::from_integer(c)};
}

/// Parts closer than this many steps may swap places when restored.
inline constexpr double near_tie_steps = 6;

}  // namespace tightwire::TIGHTWIRE_VARIANT
