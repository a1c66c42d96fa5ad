#pragma once

#include <filesystem>

#include "tools/init/offers.hpp"

namespace tightwire {

/// The lines that name the schema, for a profile in `folder`. With no folder, paths are absolute.
[[nodiscard]] std::string format_schema(const std::vector<std::string>& schemas,
                                        const std::vector<std::string>& import_paths,
                                        const std::filesystem::path& folder);

/// The rest of a profile. The offers are comments, unless `take_offers`.
[[nodiscard]] std::string format_profile(const Survey& survey, const std::vector<Offer>& offers,
                                         bool take_offers = false);

}  // namespace tightwire
