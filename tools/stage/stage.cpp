#include "tools/stage/stage.hpp"

#include <fmt/format.h>
#include <httplib.h>

#include <fstream>
#include <sstream>

namespace tightwire {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> with_addresses(std::vector<std::string> command, const Address& listen,
                                        const Address& admin) {
  command.insert(command.end(), {"--listen", listen.text(), "--admin", admin.text()});
  return command;
}

std::string text_of(const fs::path& file) {
  std::stringstream text;
  text << std::ifstream(file).rdbuf();
  return text.str();
}

bool can_bind(int type, std::uint32_t port) {
  const FileDescriptor probe(socket(AF_INET, type | SOCK_CLOEXEC, 0));
  Address::Native native{};
  const int descriptor = probe.get();
  return descriptor >= 0 &&
         bind(descriptor, &native.any,
              Address{Address::mapped({}), port}.to_native(AF_INET, native)) == 0;
}

}  // namespace

Address address_of(const std::string& host, std::uint32_t port) {
  return HostPort{host, static_cast<std::uint16_t>(port)}.resolve().at(0);
}

Address free_address(const std::string& host) {
  static std::atomic<std::uint32_t> next = static_cast<std::uint32_t>(getpid()) * 2654435761U >> 8;
  for (int attempt = 0; attempt < 1000; ++attempt) {
    const std::uint32_t port = 10000 + next++ % 20000;
    if (can_bind(SOCK_DGRAM, port) && can_bind(SOCK_STREAM, port)) return address_of(host, port);
  }
  throw StartError("there is no free port");
}

bool eventually(const std::function<bool()>& holds, std::chrono::milliseconds patience) {
  for (const auto deadline = after(patience); !holds();
       std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

void await_listener(ChildProcess& process, std::uint32_t port) {
  const auto listens = [&] {
    std::istringstream table(text_of(fmt::format("/proc/{}/net/udp", process.id())) +
                             text_of(fmt::format("/proc/{}/net/udp6", process.id())));
    for (std::string slot, local, rest; table >> slot >> local && std::getline(table, rest);) {
      if (local.ends_with(fmt::format(":{:04X}", port))) return true;
    }
    return false;
  };
  if (!eventually([&] { return listens() || process.wait({}); }, std::chrono::seconds(60)) ||
      process.wait({})) {
    throw StartError("a program did not start: " + process.drain());
  }
}

RunningProxy::RunningProxy(std::vector<std::string> command, const Address& listen,
                           const std::string& state_folder)
    : listen(listen),
      process(with_addresses(std::move(command), listen, admin),
              {true, {"TIGHTWIRE_STATE_DIR=" + state_folder}}) {
  if (!eventually([&] {
        return process.drain().find("carrying") != std::string::npos || process.wait({});
      }) ||
      process.wait({})) {
    throw StartError("the proxy did not start: " + process.drain());
  }
}

std::pair<int, std::string> RunningProxy::get(const std::string& path) const {
  const httplib::Result result =
      httplib::Client("127.0.0.1", static_cast<int>(admin.port)).Get(path);
  return result ? std::pair(result->status, result->body) : std::pair(0, std::string());
}

double RunningProxy::metric(const std::string& prefix) const {
  const std::string text = get("/metrics").second;
  if (text.find("\ntightwire_" + prefix) == std::string::npos)
    throw std::runtime_error("there is no metric " + prefix);
  std::istringstream lines(text);
  double sum = 0;
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("tightwire_" + prefix)) sum += std::stod(line.substr(line.rfind(' ')));
  }
  return sum;
}

Usage usage_of(pid_t process) {
  const fs::path folder = fmt::format("/proc/{}", process);
  Usage usage;
  for (const fs::path& thread : fs::directory_iterator(folder / "task"))
    usage.cpu_seconds += std::strtod(text_of(thread / "schedstat").c_str(), nullptr) / 1e9;
  const std::string status = text_of(folder / "status");
  usage.resident_kib = std::stoul(status.substr(status.find("VmRSS:") + 6));
  usage.descriptors =
      static_cast<std::size_t>(std::distance(fs::directory_iterator(folder / "fd"), {}));
  return usage;
}

}  // namespace tightwire
