#pragma once

#include <fmt/format.h>

#include <atomic>
#include <chrono>

namespace tightwire {

enum class Severity : std::uint8_t { info, warning, error };

void set_json_logs(bool json) noexcept;

/// Writes one line to standard error, whatever the message holds.
void log(Severity severity, std::string_view message);

/// A warning that the network can cause. It is written once in ten seconds at most, by any thread.
class RareWarning {
 public:
  /// `message` is called only if its text is needed.
  void operator()(auto message) {
    if (is_due()) write(message());
  }

 private:
  [[nodiscard]] bool is_due() noexcept;
  void write(const std::string& message);

  std::atomic<std::chrono::steady_clock::time_point> next_{};
  std::atomic<std::uint64_t> skipped_ = 0;
};

}  // namespace tightwire
