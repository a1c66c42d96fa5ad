#pragma once

// The user's files. Each of these throws an `InputError` that names the file.

#include <filesystem>

#include "codec/compile/profile/input_error.hpp"
#include "codec/plan/plan.hpp"

namespace tightwire {

/// Refuses a file of more than `most` bytes, and a capture in place of what is `wanted`, if that is
/// named.
[[nodiscard]] std::string read_file(const std::filesystem::path& path, std::size_t most,
                                    std::string_view wanted = {});

/// Replaces the file in one step, so that no half-written one is ever seen.
void write_file(const std::filesystem::path& path, std::string_view content);

/// Refuses an `output`, given with `flag`, that is one of the inputs under any name.
void refuse_overwrite(const std::filesystem::path& output, std::string_view flag,
                      const std::vector<std::string>& inputs);

[[nodiscard]] std::shared_ptr<const Plan> load_plan(const std::filesystem::path& path);

}  // namespace tightwire
