#pragma once

#include <filesystem>

#include "codec/link/io.hpp"

namespace tightwire {

/// Throws an `InputError` that names the file.
[[nodiscard]] std::shared_ptr<const Plan> load_plan(const std::filesystem::path& path);

}  // namespace tightwire
