#include "codec/compile/profile/files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <fstream>

namespace tightwire {
namespace {

[[noreturn]] void fail_on(const std::filesystem::path& path, std::string_view action) {
  throw InputError(fmt::format("{}: cannot {}: {}", path.string(), action,
                               std::generic_category().message(errno)));
}

void refuse_capture(const std::filesystem::path& path, std::string_view content,
                    std::string_view wanted) {
  for (const char* magic :
       {"\xD4\xC3\xB2\xA1", "\xA1\xB2\xC3\xD4", "\x4D\x3C\xB2\xA1", "\n\r\r\n"}) {
    if (!content.starts_with(magic) || content.substr(0, 32).find('\0') == std::string::npos)
      continue;
    Location{path}.fail(
        fmt::format("it is a capture and not {}; --help says where a capture goes", wanted));
  }
}

}  // namespace

std::string read_file(const std::filesystem::path& path, std::size_t most,
                      std::string_view wanted) {
  std::ifstream file(path, std::ios::binary);
  std::string content;
  std::array<char, 65536> block{};
  while (file && content.size() <= most) {
    file.read(block.data(), block.size());
    content.append(block.data(), static_cast<std::size_t>(file.gcount()));
  }
  if (!wanted.empty()) refuse_capture(path, content, wanted);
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

void refuse_overwrite(const std::filesystem::path& output, std::string_view flag,
                      const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    std::error_code missing;
    if (std::filesystem::equivalent(input, output, missing))
      Location{output}.fail(
          fmt::format("that would overwrite this input; give {} another name", flag));
  }
}

std::shared_ptr<const Plan> load_plan(const std::filesystem::path& path) try {
  const std::string content = read_file(path, max_plan_size, "a plan");
  return Plan::load(as_bytes(content));
} catch (const PlanError& error) {
  Location{path.string()}.fail(std::string(error.what()) +
                               "; make a plan with \"tightwire compile\"");
}

}  // namespace tightwire
