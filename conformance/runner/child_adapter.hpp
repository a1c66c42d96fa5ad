#pragma once

#include "conformance/runner/adapter.hpp"
#include "conformance/runner/child_process.hpp"

namespace tightwire {

/// Drives a program over its standard input and output.
class ChildAdapter final : public Adapter {
 public:
  /// Throws `std::system_error` if it cannot be run at all.
  ChildAdapter(std::vector<std::string> command, std::chrono::milliseconds patience);

  [[nodiscard]] std::string ask(const std::string& request) override;

 private:
  std::vector<std::string> command_;
  std::chrono::milliseconds patience_;
  std::optional<ChildProcess> process_;
};

}  // namespace tightwire
