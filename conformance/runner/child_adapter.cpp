#include "conformance/runner/child_adapter.hpp"

#include <fmt/format.h>

namespace tightwire {
namespace {

/// Many times the longest right answer.
constexpr std::size_t most_output = std::size_t{16} << 20;

}  // namespace

ChildAdapter::ChildAdapter(std::vector<std::string> command, std::chrono::milliseconds patience)
    : command_(std::move(command)),
      patience_(patience),
      process_(std::in_place, command_, ChildProcess::Options{}) {}

std::string ChildAdapter::ask(const std::string& request) {
  if (!process_) process_.emplace(command_, ChildProcess::Options{});
  const ChildProcess::Outcome outcome =
      process_->exchange(request + '\n', most_output, after(patience_));
  std::string answer = std::move(process_->output);
  process_->output.clear();
  if (outcome == ChildProcess::Outcome::done && answer.find('\n') + 1 == answer.size()) {
    answer.resize(answer.size() - (answer.ends_with("\r\n") ? 2 : 1));
    return answer;
  }

  std::string fault = "wrote more than one answer";
  if (outcome == ChildProcess::Outcome::too_long) fault = "flooded its output";
  if (outcome == ChildProcess::Outcome::timed_out)
    fault = fmt::format("gave no answer in {} ms", patience_.count());
  if (outcome == ChildProcess::Outcome::closed) {
    const std::optional<int> status = process_->wait(after(std::chrono::milliseconds(200)));
    fault = !status ? "closed its input or output"
                    : (*status > 128 ? fmt::format("died of signal {}", *status - 128)
                                     : fmt::format("exited with status {}", *status));
  }
  process_.reset();
  throw Failure("the program " + fault);
}

}  // namespace tightwire
