#include <fmt/format.h>

#include <cmath>
#include <numbers>

#include "codec/compile/build/codec_design.hpp"

namespace tightwire {
namespace {

using Range = NodeBuilder::Range;

constexpr double radians_in_a_degree = std::numbers::pi / 180;

/// The quaternion codecs differ in how their fineness, `limit`, bounds the angle.
struct Variant {
  pb::Codec::Kind kind;
  double (*angle_for)(double limit);  ///< In radians.
  double (*limit_for_angle)(double angle);
  double (*limit_for_bits)(double codes);  ///< The greatest that needs no more codes for a part.
};

/// Smallest three's `limit` is the codes on either side of zero, which must span 1/sqrt(2).
constexpr double three_step(double limit) { return 0.7073 / (limit - 1); }

// With rounding either way, no unit quaternion is further than about a step from a code's; the
// few that are travel exactly. An angle is twice that distance.
constexpr double three_angle_in_steps = 2.06;

constexpr Variant smallest_three{
    pb::Codec::SMALLEST_THREE,
    [](double limit) { return three_angle_in_steps * three_step(limit); },
    [](double angle) { return std::ceil(three_angle_in_steps * 0.7073 / angle) + 1; },
    [](double codes) { return codes / 2 - 1; }};

// At w = 0, half a step in each part can leave sqrt(sqrt(3) * step) for w.
constexpr Variant dropped_w{
    pb::Codec::DROPPED_W,
    [](double limit) {
      return 2.02 * std::asin(std::min(1.0, std::sqrt(std::numbers::sqrt3 / limit)));
    },
    [](double angle) {
      return std::ceil(std::numbers::sqrt3 / std::pow(std::sin(angle / 2.02), 2));
    },
    [](double codes) { return codes / 2 - 1; }};

// Each of three angles is off by half a step at most, and `limit` steps make half a turn.
constexpr Variant euler{
    pb::Codec::EULER, [](double limit) { return 1.501 * std::numbers::pi / limit; },
    [](double angle) { return 2 * std::ceil(1.501 * std::numbers::pi / angle / 2); },
    [](double codes) { return codes / 2; }};

// The sign of the quaternion makes it two turns.
constexpr Variant one_axis{
    pb::Codec::ONE_AXIS, [](double limit) { return 0.5001 * std::numbers::pi / limit; },
    [](double angle) { return std::ceil(0.5001 * std::numbers::pi / angle); },
    [](double codes) { return codes / 4; }};

const Variant& variant_of(Coding coding) {
  if (coding == Coding::quaternion_drop_w) return dropped_w;
  if (coding == Coding::quaternion_euler) return euler;
  return coding == Coding::quaternion_axis ? one_axis : smallest_three;
}

CodecDesign::Code signed_code(std::string suffix, Cell below, Cell above) {
  return {std::move(suffix), Range{0 - below, width_for_codes(below + above)}};
}

std::vector<CodecDesign::Code> codes_of(pb::Codec::Kind kind, Cell limit) {
  const CodecDesign::Code sign{":sign", Range{0, 1}};
  const auto part = [&](const char* suffix) {
    return limit == 0 ? CodecDesign::Code{suffix, Range{0, 32}} : signed_code(suffix, limit, limit);
  };
  switch (kind) {
    case pb::Codec::SMALLEST_THREE:
      return {{":largest", Range{1, 3}}, part(":a"), part(":b"), part(":c")};
    case pb::Codec::DROPPED_W: return {sign, part(":x"), part(":y"), part(":z")};
    case pb::Codec::EULER:
      return {sign, signed_code(":yaw", limit, limit - 1),
              signed_code(":pitch", limit / 2, limit / 2), signed_code(":roll", limit, limit - 1)};
    default: return {signed_code("", 2 * limit, 2 * limit - 1)};
  }
}

}  // namespace

CodecDesign design_quaternion(const Rule& rule, ValueType type) {
  const Variant& variant = variant_of(rule.coding);
  const std::optional<Setting> max_angle = rule.setting.find("max_angle");
  const std::optional<Setting> bits = rule.setting.find("bits");
  if (!max_angle && !bits)
    rule.setting.fail(R"(a quaternion needs "max_angle", in degrees, or "bits" for each part)");
  if (max_angle && (max_angle->positive() < 0.001 || max_angle->real() > 30))
    max_angle->fail(R"("max_angle" must be from 0.001 to 30 degrees)");

  const bool has_whole_floats =
      variant.kind == pb::Codec::DROPPED_W && bits && bits->integer(5, 32) == 32;
  double limit = 0x1p21;  // What a float's rounding comes to.
  if (!has_whole_floats) {
    limit = bits ? variant.limit_for_bits(std::exp2(static_cast<double>(bits->integer(5, 20))))
                 : variant.limit_for_angle(max_angle->real() * radians_in_a_degree);
  }
  if (limit > 0x1p21)
    rule.setting.fail(R"(this codec cannot hold so small an angle; use codec = "quaternion")");
  double degrees = variant.angle_for(limit) / radians_in_a_degree;
  if (max_angle && bits && degrees > max_angle->real()) {
    bits->fail(fmt::format(
        "too few bits: they allow an error of {:.3g} degrees; add bits or leave them out",
        degrees));
  }
  if (max_angle && !bits) degrees = max_angle->real();

  CodecDesign design = blank_design(variant.kind, type, 4);
  pb::Codec& codec = design.codec;
  codec.set_max_error(degrees);
  // The margin covers the rounding of whoever measures the angle.
  codec.set_bound(std::pow(std::cos(degrees * radians_in_a_degree / 2), 2) + 1e-14);
  codec.set_code_limit(has_whole_floats ? 0 : static_cast<Cell>(limit));
  if (variant.kind == pb::Codec::SMALLEST_THREE) {
    codec.set_step(three_step(limit));
    codec.set_inverse_step(1 / codec.step());
  }
  if (variant.kind == pb::Codec::ONE_AXIS) {
    codec.set_axis(static_cast<Cell>(
        rule.setting.need("axis", R"(say which of "x", "y" and "z" it turns about)")
            .one_of({"x", "y", "z"})));
  }
  design.codes = codes_of(variant.kind, codec.code_limit());
  design.is_lossy = true;
  return design;
}

}  // namespace tightwire
