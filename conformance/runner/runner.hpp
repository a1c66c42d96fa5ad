#pragma once

#include <optional>
#include <set>

#include "conformance/runner/vector_file.hpp"

namespace tightwire {

struct Mismatch {
  std::size_t step;
  std::string detail;
  bool is_breakdown = false;  ///< The program crashed, hung or broke the protocol.
};

/// Runs a vector up to its first failure, checking bits and error bounds.
[[nodiscard]] std::optional<Mismatch> run_vector(const Vector& vector, Adapter& adapter);

/// Tallies the outcomes of a run, and prints each failure as it comes.
class Scorecard {
 public:
  explicit Scorecard(std::set<std::string> known_failures = {})
      : known_failures_(std::move(known_failures)) {}

  void add(const Vector& vector, const std::optional<Mismatch>& mismatch);

  /// Whether the program has broken down so often in a row that going on is a waste of time.
  [[nodiscard]] bool is_hopeless() const noexcept { return breakdowns_in_a_row_ >= 3; }

  [[nodiscard]] bool has_failures() const noexcept { return failures_ != 0; }
  [[nodiscard]] std::string summary() const;
  [[nodiscard]] std::string junit() const;

 private:
  struct Outcome {
    std::string name, level, failure;
    bool is_known_failure;
  };

  std::set<std::string> known_failures_;
  std::vector<Outcome> outcomes_;
  std::size_t failures_ = 0;
  std::size_t expected_failures_ = 0;
  std::size_t breakdowns_in_a_row_ = 0;
};

}  // namespace tightwire
