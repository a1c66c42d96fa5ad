#pragma once

#include <filesystem>

#include "codec/link/io.hpp"

namespace tightwire {

/// Throws an `InputError` that names the file.
[[nodiscard]] std::shared_ptr<const Plan> load_plan(const std::filesystem::path& path);

/// The plan's `server_port`, which tells a capture's directions apart. Throws if it has none.
[[nodiscard]] std::uint16_t server_port_of(const Plan& plan);

}  // namespace tightwire
