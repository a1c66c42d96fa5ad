#pragma once

#include "tools/analyze/advice.hpp"

namespace tightwire {

[[nodiscard]] std::string text_report(const Analysis& analysis, const Advice& advice);
[[nodiscard]] std::string json_report(const Analysis& analysis, const Advice& advice);

/// One page with no script, which fetches nothing.
[[nodiscard]] std::string html_report(const Analysis& analysis, const Advice& advice);

// The parts that the text and the page share. A table's first row is its heading.

using TextTable = std::vector<std::vector<std::string>>;

[[nodiscard]] std::string conditions_line(const Analysis& analysis);
[[nodiscard]] std::string saving_line(const Analysis& analysis);
[[nodiscard]] std::string opacity_line(const Analysis& analysis);
[[nodiscard]] TextTable traffic_table(const Analysis& analysis);
[[nodiscard]] TextTable cost_table(const Analysis& analysis);
[[nodiscard]] TextTable suggestion_table(const Advice& advice);

}  // namespace tightwire
