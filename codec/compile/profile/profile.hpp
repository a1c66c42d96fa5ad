#pragma once

#include <filesystem>

#include "codec/compile/profile/rule.hpp"

namespace tightwire {

/// A user's profile with its schema. Loading one throws an `InputError` for any fault in either.
struct Profile {
  [[nodiscard]] static Profile load(const std::filesystem::path& path);

  /// `path` is where the text is taken to be: its schemas are found from there. With `proto`, that
  /// is the whole schema, and no file is read.
  [[nodiscard]] static Profile parse(std::string_view text, const std::filesystem::path& path,
                                     const std::optional<std::string>& proto = {});

  /// Null if the message has none.
  [[nodiscard]] const FieldRules* rules_for(const MessageType& message) const {
    const auto found = rules.find(&message);
    return found != rules.end() ? &found->second : nullptr;
  }

  Setting top;
  Schema schema;
  std::map<const MessageType*, FieldRules> rules{};
  std::uint16_t server_port = 0;  ///< 0 if not given.
};

}  // namespace tightwire
