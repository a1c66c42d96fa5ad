#pragma once

#include "tools/analyze/analysis.hpp"

namespace tightwire {

struct Suggestion {
  double bytes;  ///< The most that it can save on a mean datagram: what that part costs now.
  std::string text;
};

/// What an analysis means for the user.
struct Advice {
  std::vector<std::string> warnings;
  std::vector<Suggestion> suggestions;  ///< The largest saving first.
};

[[nodiscard]] Advice advise(const Plan& plan, const Analysis& analysis);

}  // namespace tightwire
