#include "codec/compile/profile/input_error.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <fstream>
#include <numeric>
#include <vector>

namespace tightwire {
namespace {

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t i = 0; i < to.size(); ++i) {
      const std::size_t changed = diagonal + (std::tolower(letter) == std::tolower(to[i]) ? 0 : 1);
      diagonal = row[i + 1];
      row[i + 1] = std::min({changed, row[i] + 1, diagonal + 1});
    }
  }
  return row.back();
}

[[noreturn]] void fail_on(const std::filesystem::path& path, std::string_view action) {
  throw InputError(fmt::format("{}: cannot {}: {}", path.string(), action,
                               std::generic_category().message(errno)));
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

std::string read_file(const std::filesystem::path& path, std::size_t most) {
  std::ifstream file(path, std::ios::binary);
  std::string content;
  std::array<char, 65536> block{};
  while (file && content.size() <= most) {
    file.read(block.data(), block.size());
    content.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (content.size() > most) {
    throw InputError(
        fmt::format("{}: it is larger than the limit of {} MiB", path.string(), most >> 20));
  }
  if (!file.eof()) fail_on(path, "read");
  return content;
}

void write_file(const std::filesystem::path& path, std::string_view content) {
  // A device or a pipe cannot be replaced, and a link should go on pointing where it did.
  const bool is_special = exists(path) && !is_regular_file(path);
  const std::filesystem::path target = is_special ? path : weakly_canonical(path);
  const std::filesystem::path draft =
      is_special ? path.string() : fmt::format("{}.{}.part", target.string(), getpid());
  std::ofstream file(draft, std::ios::binary);
  file << content;
  file.close();
  if (file && (is_special || std::rename(draft.c_str(), target.c_str()) == 0)) return;
  const int cause = errno;
  if (!is_special) unlink(draft.c_str());
  errno = cause;
  fail_on(path, "write");
}

}  // namespace tightwire
