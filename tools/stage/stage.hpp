#pragma once

// Runs real proxies on loopback, for the demo, the benchmark and the tests.

#include <filesystem>
#include <functional>
#include <map>

#include "codec/simulate/temporary_folder.hpp"
#include "conformance/runner/child_process.hpp"
#include "proxy/net/udp_socket.hpp"

namespace tightwire {

[[nodiscard]] Address address_of(const std::string& host, std::uint32_t port = 0);

/// A port that is free for UDP and TCP. It lies below those that the kernel hands out, and is not
/// given twice.
[[nodiscard]] Address free_address(const std::string& host = "127.0.0.1");

/// Polls a condition, and says whether it came to hold.
[[nodiscard]] bool eventually(const std::function<bool()>& holds,
                              std::chrono::milliseconds patience = std::chrono::seconds(10));

/// Waits until a process has a UDP socket on a port. Throws, with its output, if it never does.
void await_listener(ChildProcess& process, std::uint32_t port);

/// `tightwire serve` or `tightwire connect`, listening and ready.
class RunningProxy {
 public:
  /// `command` is the program and its mode, and any other flags. It gets `--listen` and `--admin`.
  RunningProxy(std::vector<std::string> command, const Address& listen,
               const std::string& state_folder);

  /// The status and the body.
  [[nodiscard]] std::pair<int, std::string> get(const std::string& path) const;

  /// The sum of the series whose text, after `tightwire_`, starts so.
  [[nodiscard]] double metric(const std::string& prefix) const;

  Address listen;
  Address admin = free_address();
  ChildProcess process;
};

/// What Linux says of a running process.
struct Usage {
  double cpu_seconds = 0;
  std::size_t resident_kib = 0;
  std::size_t descriptors = 0;
};

[[nodiscard]] Usage usage_of(pid_t process);

}  // namespace tightwire
