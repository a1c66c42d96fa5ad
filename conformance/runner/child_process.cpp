#include "conformance/runner/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <system_error>
#include <thread>
#include <utility>

namespace tightwire {
namespace {

using Pipe = std::array<int, 2>;

Pipe make_pipe() {
  Pipe ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::system_error(errno, std::generic_category());
  return ends;
}

std::vector<char*> pointers_to(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

ChildProcess::ChildProcess(const std::vector<std::string>& command, const Options& options) {
  (void)std::signal(SIGPIPE, SIG_IGN);
  std::vector<std::string> words = command;
  std::vector<std::string> variables = options.environment;
  for (char** each = environ; *each != nullptr; ++each) variables.emplace_back(*each);
  const std::vector<char*> arguments = pointers_to(words);
  const std::vector<char*> environment = pointers_to(variables);
  const auto [its_input, our_input] = make_pipe();
  const auto [our_output, its_output] = make_pipe();
  const auto [our_error, its_error] = make_pipe();

  id_ = fork();
  if (id_ == 0) {
    setpgid(0, 0);  // So that what it starts ends with it.
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    (void)std::signal(SIGPIPE, SIG_DFL);
    dup2(its_input, STDIN_FILENO);
    dup2(its_output, STDOUT_FILENO);
    if (options.merges_errors) dup2(its_output, STDERR_FILENO);
    close_range(3, ~0U, CLOSE_RANGE_CLOEXEC);
    execvpe(arguments[0], arguments.data(), environment.data());
    const int error = errno;
    _exit(write(its_error, &error, sizeof error) > 0 ? 127 : 126);
  }
  int error = errno;
  for (const int end : {its_input, its_output, its_error}) close(end);
  const bool has_failed = id_ < 0 || read(our_error, &error, sizeof error) > 0;
  close(our_error);
  if (has_failed) {
    if (id_ > 0) waitpid(id_, nullptr, 0);
    for (const int end : {our_input, our_output}) close(end);
    throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);
  }
  input_ = our_input;
  output_ = our_output;
  for (const int end : {input_, output_}) fcntl(end, F_SETFL, O_NONBLOCK);
}

ChildProcess::~ChildProcess() {
  if (!status_) {
    kill(-id_, SIGKILL);
    waitpid(id_, nullptr, 0);
  }
  for (const int end : {input_, output_}) close(end);
}

bool ChildProcess::read_some() {
  std::array<char, 65536> block;  // NOLINT(*-member-init): it is written before it is read.
  const ssize_t size = read(output_, block.data(), block.size());
  if (size > 0) output.append(block.data(), static_cast<std::size_t>(size));
  return size != 0;
}

ChildProcess::Outcome ChildProcess::exchange(std::string_view input, std::size_t most_output,
                                             Deadline deadline) {
  for (std::size_t searched = 0;;) {
    const ssize_t written = input.empty() ? 0 : write(input_, input.data(), input.size());
    if (written < 0 && errno != EAGAIN) return Outcome::closed;
    input.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
    if (input.empty() &&
        output.find('\n', std::exchange(searched, output.size())) != std::string::npos)
      return Outcome::done;
    if (output.size() > most_output) return Outcome::too_long;

    const auto left =
        std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
    std::array<pollfd, 2> ends{{{output_, POLLIN, 0}, {input.empty() ? -1 : input_, POLLOUT, 0}}};
    if (left.count() <= 0 || poll(ends.data(), ends.size(), static_cast<int>(left.count())) == 0)
      return Outcome::timed_out;
    if (ends[0].revents != 0 && !read_some()) return Outcome::closed;
  }
}

const std::string& ChildProcess::drain() {
  constexpr int most_reads = 64;
  for (int i = 0; i < most_reads; ++i) {
    const std::size_t before = output.size();
    if (!read_some() || output.size() == before) break;
  }
  return output;
}

std::optional<int> ChildProcess::wait(Deadline deadline) {
  while (!status_) {
    int status = 0;
    if (waitpid(id_, &status, WNOHANG) == id_)
      status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    drain();
    if (status_ || std::chrono::steady_clock::now() >= deadline) break;
    std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
  return status_;
}

void ChildProcess::signal(int number) const noexcept {
  if (!status_) kill(id_, number);
}

}  // namespace tightwire
