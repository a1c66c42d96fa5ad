#pragma once

#include <filesystem>

#include "conformance/runner/adapter.hpp"
#include "conformance/runner/script.hpp"

namespace tightwire {

inline const std::vector<std::string> vector_levels{"value", "datagram", "session", "reject"};

/// One golden vector. `vectors/schema.json` describes the file.
struct Vector {
  struct Step {
    std::string request, answer;
  };

  std::string name;
  std::string level;
  std::vector<std::string> covers;
  std::string catches;
  std::vector<Step> steps{};  ///< They follow a `reset`.
};

/// Throws an `InputError` that names the file and the fault.
[[nodiscard]] std::vector<Vector> parse_vectors(std::string_view json, const std::string& file);

/// Those of every `.json` file in a folder and beneath, but for `schema.json`.
[[nodiscard]] std::vector<Vector> load_vectors(const std::filesystem::path& folder);

[[nodiscard]] std::string format_vectors(std::span<const Vector> vectors);

/// Gives `vector` the script's requests, with `reference`'s answers.
[[nodiscard]] Vector with_answers(Vector vector, const Script& script, Adapter& reference);

}  // namespace tightwire
