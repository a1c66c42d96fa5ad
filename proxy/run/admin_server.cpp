#include "proxy/run/admin_server.hpp"

#include <httplib.h>

namespace tightwire {

AdminServer::AdminServer(const HostPort& address, const Source& source)
    : server_(std::make_unique<httplib::Server>()) {
  const auto route = [&](const char* path, auto body) {
    server_->Get(
        path, [source, body](const httplib::Request& /*request*/, httplib::Response& response) {
          const std::optional<std::string> text = body(source);
          response.status = text ? 200 : 503;
          response.set_content(text.value_or("unavailable\n"), "text/plain; version=0.0.4");
        });
  };
  const auto answer = [](bool is_ok) {
    return is_ok ? std::optional<std::string>("ok\n") : std::nullopt;
  };
  route("/metrics", [](const Source& from) { return from.metrics(); });
  route("/healthz", [answer](const Source& from) { return answer(from.metrics().has_value()); });
  route("/readyz",
        [answer](const Source& from) { return answer(!from.is_draining() && from.metrics()); });

  // The library's default would let a second instance share the port.
  server_->set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server_->new_task_queue = [] { return new httplib::ThreadPool(4); };
  server_->set_keep_alive_max_count(1)
      .set_keep_alive_timeout(1)
      .set_read_timeout(1)
      .set_payload_max_length(0);
  (void)address.resolve();
  if (!server_->bind_to_port(address.host, address.port)) {
    throw StartError("cannot listen on " + address.text() +
                     " for --admin: " + std::generic_category().message(errno));
  }
  thread_ = std::thread([this] { server_->listen_after_bind(); });
  // It can be stopped only once it runs.
  while (!server_->is_running()) std::this_thread::yield();
}

AdminServer::~AdminServer() {
  server_->stop();
  thread_.join();
}

}  // namespace tightwire
