#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <vector>

namespace tightwire {

/// A program that runs until this object goes, or this process does.
class ChildProcess {
 public:
  using Deadline = std::chrono::steady_clock::time_point;

  struct Options {
    bool merges_errors = false;  ///< Its standard error joins its output, and is not ours.
    std::vector<std::string> environment{};  ///< More `NAME=value` entries.
  };

  /// Looks for the program on the PATH. Throws `std::system_error` if it cannot be run.
  ChildProcess(const std::vector<std::string>& command, const Options& options);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  ~ChildProcess();

  enum class Outcome : std::uint8_t { done, closed, timed_out, too_long };

  /// Writes all of `input`, and reads until `output` has a whole line.
  [[nodiscard]] Outcome exchange(std::string_view input, std::size_t most_output,
                                 Deadline deadline);

  /// Its exit status, or 128 and the signal; nothing if it still runs then. Reads `output`
  /// meanwhile.
  [[nodiscard]] std::optional<int> wait(Deadline deadline);

  /// Reads what it has written so far.
  const std::string& drain();

  void signal(int number) const noexcept;
  [[nodiscard]] pid_t id() const noexcept { return id_; }

  std::string output;

 private:
  /// False at the end of its output.
  bool read_some();

  pid_t id_ = -1;
  int input_ = -1;
  int output_ = -1;
  std::optional<int> status_;
};

[[nodiscard]] inline ChildProcess::Deadline after(std::chrono::steady_clock::duration span) {
  return std::chrono::steady_clock::now() + span;
}

}  // namespace tightwire
