#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <thread>

#include "proxy/net/address.hpp"

namespace httplib {
class Server;
}

namespace tightwire {

/// Serves `/metrics`, `/healthz` and `/readyz` from threads of its own.
class AdminServer {
 public:
  struct Source {
    std::function<std::optional<std::string>()> metrics;  ///< Nothing if a worker does not answer.
    std::function<bool()> is_draining;
  };

  /// Throws a `StartError`.
  AdminServer(const HostPort& address, const Source& source);
  AdminServer(const AdminServer&) = delete;
  AdminServer& operator=(const AdminServer&) = delete;
  ~AdminServer();

 private:
  std::unique_ptr<httplib::Server> server_;
  std::thread thread_;
};

}  // namespace tightwire
