#pragma once

// Fixed sequences of correctly rounded operations, so that every machine gets the same bits.

#include <cstdint>

namespace tightwire {

struct Direction2 {
  double cosine, sine;
};

/// The direction at `steps` steps, of which `quarter` make a quarter turn. Exact on the axes.
[[nodiscard]] Direction2 direction_at(std::int64_t steps, std::int64_t quarter) noexcept;

/// The angle of (x, y) in quarter turns, from -2 to 2. Zero for the origin.
[[nodiscard]] double quarter_turns_of(double x, double y) noexcept;

}  // namespace tightwire
