#include "codec/compile/profile/input_error.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <vector>

namespace tightwire {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  const auto lower = [](unsigned char letter) { return std::tolower(letter); };
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 0; i < to.size(); ++i) {
      const std::size_t changed = diagonal + (lower(letter) == lower(to[i]) ? 0 : 1);
      diagonal = row[i + 1];
      row[i + 1] = std::min({changed, row[i] + 1, diagonal + 1});
    }
  }
  return row.back();
}

}  // namespace

void Location::fail(std::string_view message) const {
  throw InputError(line == 0 ? fmt::format("{}: {}", file, message)
                             : fmt::format("{}:{}:{}: {}", file, line, column, message));
}

std::string quote(std::string_view text) { return fmt::format("{:?}", text); }

std::string suggest(std::string_view wrong, std::span<const std::string> valid) {
  constexpr std::size_t longest_compared = 200;
  if (valid.empty()) return "";
  wrong = wrong.substr(0, longest_compared);
  // A name without its package is as good as right.
  const auto distance = [&](const std::string& name) {
    return name.ends_with("." + std::string(wrong)) ? 0 : edit_distance(wrong, name);
  };
  return fmt::format("; did you mean {}?", quote(*std::ranges::min_element(valid, {}, distance)));
}

}  // namespace tightwire
