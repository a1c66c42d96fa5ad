#pragma once

#include <string>
#include <vector>

namespace tightwire {

/// Lines up the cells of a table, whose first row is its heading. Numbers go to the right.
[[nodiscard]] std::string format_table(const std::vector<std::vector<std::string>>& rows);

}  // namespace tightwire
