#pragma once

#include <cstdlib>

#include "codec/compile/profile/files.hpp"

namespace tightwire {

/// A fresh folder that goes with this object.
class TemporaryFolder {
 public:
  TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "tightwire-XXXXXX") {
    if (mkdtemp(path_.data()) == nullptr)
      throw std::system_error(errno, std::generic_category(), path_);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  [[nodiscard]] std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  /// Returns the file's path.
  std::string write(const std::string& name,
                    std::string_view content) const {  // NOLINT(*-nodiscard)
    create_directories(std::filesystem::path(*this / name).parent_path());
    write_file(*this / name, content);
    return *this / name;
  }

 private:
  std::string path_;
};

}  // namespace tightwire
