#pragma once

#include <google/protobuf/descriptor.h>

#include <filesystem>
#include <memory>
#include <optional>
#include <vector>

#include "codec/compile/profile/input_error.hpp"

namespace tightwire {

using MessageType = google::protobuf::Descriptor;
using FieldType = google::protobuf::FieldDescriptor;

/// The message types of some `.proto` files and descriptor sets.
class Schema {
 public:
  struct Source {
    std::filesystem::path path;
    Location named_at;
    std::optional<std::string> text{};  ///< Of a `.proto` file that is not on disk.
  };

  /// Imports resolve from `import_paths`, and then from each file's own folder.
  Schema(const std::vector<Source>& sources,
         const std::vector<std::filesystem::path>& import_paths);
  Schema(Schema&&) noexcept;
  ~Schema();

  /// Throws, naming the nearest message, if there is none of that name.
  [[nodiscard]] const MessageType& message(const std::string& name, const Location& named_at) const;

  /// Those of the sources and all that they import, in a fixed order.
  [[nodiscard]] const std::vector<const MessageType*>& messages() const noexcept {
    return messages_;
  }

  /// The paths of the sources and of all that they import.
  [[nodiscard]] const std::vector<std::string>& files() const noexcept { return files_; }

 private:
  struct Loader;

  std::unique_ptr<Loader> loader_;
  std::vector<const MessageType*> messages_;
  std::vector<std::string> files_;
};

/// A message's fields and known extensions, by number.
[[nodiscard]] std::vector<const FieldType*> fields_of(const MessageType& message);

/// What a profile calls a field: its name, or an extension's full name.
[[nodiscard]] const std::string& name_of(const FieldType& field);

/// Throws, naming the nearest field, if there is none of that name.
[[nodiscard]] const FieldType& field_named(const MessageType& message, const std::string& name,
                                           const Location& named_at);

}  // namespace tightwire
