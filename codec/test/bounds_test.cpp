// Each codec's bound over all of its codes and their edges, or over samples where there are too
// many.

#include <cmath>
#include <numbers>
#include <numeric>

#include "codec/quantize/number_codecs.hpp"
#include "codec/test/rig.hpp"

namespace tightwire::test {
namespace {

constexpr std::size_t batch = 4096;

/// Runs one codec over columns of `batch` rows.
struct Subject {
  Subject(const std::string& type, const std::string& rule)
      : game(game_of(
            "message Q { float x = 1; float y = 2; float z = 3; float w = 4; } message M { " +
                type + " v = 1; }",
            "v = { " + rule + " }")),
        node(game.plan->nodes[game.plan->model_of(Direction::to_client)->root]),
        bound(node.codecs.at(0)) {}

  std::vector<Cell> restore(std::vector<Cell> codes) const {
    std::vector<Cell> values(bound.codec.value_cells * batch);
    quantizer.restore(bound.codec, {values.data(), codes.data(), batch, batch});
    return values;
  }

  /// What the game would read. Also checks that a second hop changes nothing.
  std::vector<Cell> carry(const std::vector<Cell>& values) {
    const std::vector<Cell> once = hop(values);
    BOOST_REQUIRE(hop(once) == once);
    return once;
  }

  std::vector<Cell> hop(std::vector<Cell> values) {
    std::vector<Cell> codes(bound.codec.code_cells * batch);
    std::vector<Cell> missed(batch);
    const bool any_missed =
        quantizer.quantize(bound.codec, {values.data(), codes.data(), batch, batch}, missed.data());
    std::vector<Cell> got = restore(codes);
    for (std::size_t at = 0; any_missed && at < got.size(); ++at)
      got[at] = missed[at % batch] != 0 ? values[at] : got[at];
    escapes += any_missed ? static_cast<std::size_t>(std::ranges::count(missed, 1)) : 0;
    rows += batch;
    return got;
  }

  Game game;
  const Node& node;
  const BoundCodec& bound;
  Quantizer quantizer;
  std::size_t escapes = 0;
  std::size_t rows = 0;
};

double real(Cell bits) { return std::bit_cast<float>(bits); }
Cell bits_of(double value) { return std::bit_cast<Cell>(static_cast<float>(value)); }

/// For each code: its own value, the midpoint to the next, and the floats on either side of that.
void check_all_codes(const std::string& rule, auto allowed_error) {
  BOOST_TEST_CONTEXT(rule) {
    Subject subject("float", rule);
    const LaneModel& lane = subject.node.lanes[subject.bound.code_column].model;
    Choices choices(1);
    const bool is_sampled = lane.width > 24;
    std::size_t faults = 0;
    for (std::uint64_t first = 0; first >> (is_sampled ? 20 : lane.width) == 0; first += batch) {
      std::vector<Cell> codes(batch);
      for (std::size_t i = 0; i < batch; ++i)
        codes[i] = is_sampled ? static_cast<Cell>(choices.bits(4)) >> 1 >> choices.below(30)
                              : static_cast<Cell>(lane.low + ((first + i) & low_bits(lane.width)));
      const std::vector<Cell> points = subject.restore(codes);
      BOOST_REQUIRE(subject.carry(points) == points);
      for (Cell& code : codes) ++code;
      const std::vector<Cell> next = subject.restore(codes);
      for (const Cell nudge : {~0U, 0U, 1U}) {
        std::vector<Cell> edges(batch);
        for (std::size_t i = 0; i < batch; ++i)
          edges[i] = bits_of((real(points[i]) + real(next[i])) / 2) + nudge;
        const std::vector<Cell> got = subject.carry(edges);
        for (std::size_t i = 0; i < batch; ++i)
          faults += got[i] == edges[i] || std::abs(real(got[i]) - real(edges[i])) <=
                                              allowed_error(std::abs(real(edges[i])))
                        ? 0
                        : 1;
      }
    }
    BOOST_TEST(faults == 0U);
    BOOST_TEST(subject.escapes < subject.rows / 2);
  }
}

auto absolute(double bound) {
  return [=](double /*magnitude*/) { return bound; };
}

auto floating(int mantissa_bits, double least_normal) {
  return [=](double magnitude) {
    return std::ldexp(std::max(magnitude, least_normal), -mantissa_bits - 1);
  };
}

using Rotation = std::array<double, 4>;

/// Returns the share that escaped.
double check_rotations(const std::string& rule, std::size_t count, auto make) {
  Subject subject("Q", rule);
  double worst = 0;
  for (std::size_t first = 0; first < count; first += batch) {
    std::vector<Cell> values(4 * batch);
    for (std::size_t i = 0; i < batch; ++i) {
      const Rotation q = make(subject, first + i);
      for (std::size_t part = 0; part < 4; ++part)
        values[part * batch + i] =
            bits_of(q[part] / std::hypot(std::hypot(q[0], q[1]), std::hypot(q[2], q[3])));
    }
    const std::vector<Cell> got = subject.carry(values);
    for (std::size_t i = 0; i < batch; ++i) {
      double dot = 0, sent = 0, restored = 0;
      for (std::size_t at = i; at < got.size(); at += batch) {
        dot += real(values[at]) * real(got[at]);
        sent += real(values[at]) * real(values[at]);
        restored += real(got[at]) * real(got[at]);
      }
      worst = std::max(worst, 2 * std::acos(std::min(1.0, dot / std::sqrt(sent * restored))) * 180 /
                                  std::numbers::pi);
    }
  }
  BOOST_TEST(worst <= subject.bound.max_error, rule << ": " << worst);
  return static_cast<double>(subject.escapes) / static_cast<double>(subject.rows);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(bounds)

BOOST_AUTO_TEST_CASE(fixed_point_holds_on_every_code) {
  check_all_codes("min = -300, max = 300, step = 0.01", absolute(0.005));
  check_all_codes("min = 0, max = 16777215, step = 1", absolute(0.5));
  check_all_codes("min = -1, max = 1, bits = 10", absolute(1.0 / 1022 + 0x1p-24));
  check_all_codes("max_error = 0.001", absolute(0.001));
  check_all_codes(R"(codec = "color")", absolute(0.5 / 255 + 0x1p-24));
  check_all_codes(R"(codec = "angle", unit = "degrees", step = 2)", absolute(1));
  check_all_codes(
      R"(codec = "angle", unit = "radians", min = -3.1416, max = 3.1416, max_error = 0.0001)",
      absolute(0.0001));
}

BOOST_AUTO_TEST_CASE(small_floats_hold_on_every_code) {
  check_all_codes(R"(codec = "half")", floating(10, 0x1p-14));
  check_all_codes(R"(codec = "float", exponent_bits = 5, mantissa_bits = 10, bias = 8)",
                  floating(10, 0x1p-7));
  check_all_codes(
      R"(codec = "float", exponent_bits = 5, mantissa_bits = 10, bias = 15, reserved = "neither")",
      floating(10, 0));
  check_all_codes(
      R"(codec = "float", exponent_bits = 4, mantissa_bits = 5, bias = 9, reserved = "zero")",
      floating(5, 0x1p-8));
  check_all_codes(R"(codec = "float", sign = false, exponent_bits = 3, mantissa_bits = 0)",
                  floating(0, 0x1p-2));
  check_all_codes("max_relative_error = 0.001", [](double magnitude) { return 0.001 * magnitude; });
}

BOOST_AUTO_TEST_CASE(all_65536_halves_round_trip_as_ieee_has_them) {
  const Subject subject("float", R"(codec = "half")");
  for (Cell half = 0; half < 65536; ++half) {
    const Cell code = half >= 0x8000 ? ~(half & 0x7FFF) : half;
    Cell value = 0;
    Cell again = 0;
    restore_minifloat(subject.bound.codec, &code, &value);
    BOOST_REQUIRE(quantize_minifloat(subject.bound.codec, &value, &again) && again == code);
    const int exponent = static_cast<int>(half >> 10 & 31);
    const double expected =
        std::ldexp((half & 1023) + (exponent == 0 ? 0 : 1024), std::max(exponent, 1) - 25) *
        (half >= 0x8000 ? -1 : 1);
    BOOST_REQUIRE(exponent == 31 ? !std::isfinite(real(value)) : bits_of(expected) == value);
  }
}

BOOST_AUTO_TEST_CASE(integers_hold_on_every_value_of_their_range) {
  for (const auto& [rule, error] : {std::pair("min = -8388608, max = 8388607", 0),
                                    {"min = -70000, max = 70000, step = 10", 5},
                                    {"max_error = 3", 3}}) {
    Subject subject("int32", rule);
    for (const std::int64_t start : {std::int64_t{-8392704}, std::int64_t{2147483647 - 2048}}) {
      for (std::int64_t first = start; first < std::max<std::int64_t>(8392704, start + 1);
           first += batch) {
        std::vector<Cell> values(batch);
        std::iota(values.begin(), values.end(), static_cast<Cell>(first));
        const auto is_within = [error = error](Cell a, Cell b) {
          return std::abs(std::int64_t{static_cast<int>(a)} - static_cast<int>(b)) <= error;
        };
        BOOST_REQUIRE(std::ranges::equal(values, subject.carry(values), is_within));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(quaternions_hold_at_every_code_and_between) {
  for (const char* rule :
       {R"(codec = "quaternion", bits = 5)", R"(codec = "quaternion_euler", bits = 5)",
        R"(codec = "quaternion_drop_w", bits = 6)",
        R"(codec = "quaternion_axis", axis = "y", bits = 14)"}) {
    Subject shape("Q", rule);
    unsigned width = 0;
    for (const Lane& lane : shape.node.lanes) width += lane.is_structure ? 0 : lane.model.width;
    for (const Cell step : {0U, 1U}) {
      check_rotations(rule, std::size_t{1} << width, [&](Subject& subject, std::size_t index) {
        std::array<std::array<Cell, 4>, 2> codes{};
        for (unsigned i = 0; i < subject.bound.codec.code_cells; ++i) {
          const LaneModel& lane = subject.node.lanes[subject.bound.code_column + i].model;
          codes[0][i] = lane.low + static_cast<Cell>(index & low_bits(lane.width));
          codes[1][i] = codes[0][i] + (lane.width > 3 ? step : 0);
          index >>= lane.width;
        }
        Rotation sum{};
        for (auto& code : codes) {
          std::array<Cell, 4> value{};
          subject.quantizer.restore(subject.bound.codec, {value.data(), code.data(), 1, 1});
          for (std::size_t i = 0; i < 4; ++i) sum[i] += real(value[i]);
        }
        return sum;
      });
    }
  }
}

BOOST_AUTO_TEST_CASE(random_quaternions_hold_and_seldom_escape) {
  Choices choices(2);
  const auto anywhere = [&](Subject& /*subject*/, std::size_t index) {
    Rotation q{};
    for (double& part : q) part = static_cast<double>(choices.below(2'000'001)) / 1e6 - 1;
    if (index % 4 == 0) q[1] = q[3] * (1 + q[0] / 500);  // A near tie.
    return q;
  };
  for (const char* rule :
       {"max_angle = 0.3", "max_angle = 0.001", "max_angle = 10",
        R"(codec = "quaternion_euler", max_angle = 0.3)",
        R"(codec = "quaternion_drop_w", bits = 16)", R"(codec = "quaternion_drop_w", bits = 32)"}) {
    BOOST_TEST(check_rotations(rule, 200'000, anywhere) < 0.005, rule);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace tightwire::test
