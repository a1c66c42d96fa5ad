#include "codec/quantize/trigonometry.hpp"

#include <cmath>
#include <numbers>

namespace tightwire {
namespace {

constexpr double quarter_turn = std::numbers::pi / 2;

/// The Taylor series of the cosine (`offset` 0), or of the sine divided by the angle (1).
double taylor(double angle, int offset) noexcept {
  const double square = angle * angle;
  double sum = 1;
  for (int n = 20 + offset; n > 1; n -= 2) sum = 1 - sum * square / (n * (n - 1));
  return sum;
}

/// For a slope from 0 to 1: two halvings of the angle, then the series.
double arctangent(double slope) noexcept {
  for (int i = 0; i < 2; ++i) slope /= 1 + std::sqrt(1 + slope * slope);
  const double square = slope * slope;
  double sum = 0;
  for (int n = 19; n > 0; n -= 2) sum = 1.0 / n - sum * square;
  return 4 * (sum * slope);
}

}  // namespace

Direction2 direction_at(std::int64_t steps, std::int64_t quarter) noexcept {
  const std::int64_t within_turn = (steps % (4 * quarter) + 4 * quarter) % (4 * quarter);
  const double angle =
      static_cast<double>(within_turn % quarter) / static_cast<double>(quarter) * quarter_turn;
  Direction2 direction{taylor(angle, 0), angle * taylor(angle, 1)};
  for (std::int64_t i = within_turn / quarter; i > 0; --i) {
    direction = {0 - direction.sine, direction.cosine};
  }
  return direction;
}

double quarter_turns_of(double x, double y) noexcept {
  const double across = std::fabs(x);
  const double up = std::fabs(y);
  if (across == 0 && up == 0) return 0;
  double angle = up > across ? 1 - arctangent(across / up) / quarter_turn
                             : arctangent(up / across) / quarter_turn;
  if (x < 0) angle = 2 - angle;
  return y < 0 ? -angle : angle;
}

}  // namespace tightwire
