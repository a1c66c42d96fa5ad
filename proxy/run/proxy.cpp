#include "proxy/run/proxy.hpp"

#include <algorithm>
#include <csignal>

#include "proxy/relay/log.hpp"
#include "proxy/run/admin_server.hpp"
#include "proxy/run/metrics.hpp"
#include "proxy/run/worker.hpp"

namespace tightwire {
namespace {

using namespace std::chrono_literals;
using std::chrono::milliseconds;
using std::chrono::steady_clock;

/// A drain ends early once no game has sent anything for this long.
constexpr milliseconds quiet_time = 500ms;
constexpr milliseconds worker_patience = 2s;

milliseconds in_milliseconds(Time time) { return std::chrono::ceil<milliseconds>(time); }

void check_transparency() try {
  UdpSocket(AF_INET).set_option(IPPROTO_IP, IP_TRANSPARENT, 1);
} catch (const std::system_error& error) {
  throw StartError("--transparent needs the CAP_NET_ADMIN capability: " + error.code().message());
}

void keep_ports(PortBook& book, const Settings& settings) try {
  if (!settings.state_folder.empty()) book.keep_in(settings.state_folder, settings.idle_timeout);
} catch (const std::system_error& error) {
  log(Severity::warning, fmt::format("players will get new ports after a restart: cannot write in "
                                     "{}: {}; give another --state-dir",
                                     settings.state_folder.string(), error.code().message()));
}

/// The kernel sends to this machine's own address from that same address.
bool is_local(const Address& address) try {
  if (address.is_wildcard() || (address.is_v4() && address.ip_bytes()[0] == 127)) return true;
  const UdpSocket probe(address.family());
  probe.connect(address);
  return probe.local_address().ip == address.ip;
} catch (const std::system_error&) {
  return false;
}

/// Whether what is sent to `upstream` comes back to `listen`.
bool loops_back(const Address& upstream, const Address& listen) {
  if (upstream.port != listen.port || (listen.is_v4() && !upstream.is_v4())) return false;
  return upstream.ip == listen.ip || upstream.is_wildcard() ||
         (listen.is_wildcard() && is_local(upstream));
}

/// The main thread: it owns signals, names and reloads, and carries no traffic.
class Proxy {
 public:
  explicit Proxy(const ProxyFiles& files) : files_(files) {
    configuration_ = resolved(files_.load_settings());
    const Settings& settings = *configuration_.settings;
    set_json_logs(settings.logs_json);
    if (settings.transparent) check_transparency();
    start_workers();
    if (settings.admin)
      admin_.emplace(*settings.admin, AdminServer::Source{[this] { return metrics(); },
                                                          [this] { return is_draining_.load(); }});
    for (std::size_t i = 0; i < routes_.size(); ++i) {
      const Route& route = settings.routes[i];
      const std::string how =
          route.is_plain
              ? "untouched"
              : (route.plans.empty() ? "with no plan yet"
                                     : fmt::format("with plan {:016x}", route.plans[0]->id));
      log(Severity::info, fmt::format("carrying {} to {} {}", routes_[i]->listen.text(),
                                      configuration_.upstreams[i].text(), how));
    }
    resolve_timer_.start(in_milliseconds(settings.resolve_every));
    absence_timer_.start(1s, 1s);
  }

  Proxy(const Proxy&) = delete;
  Proxy& operator=(const Proxy&) = delete;

  ~Proxy() { *is_alive_ = false; }

  void run() { loop_.run(); }

 private:
  /// Keeps the address of an upstream whose name has not changed.
  [[nodiscard]] Configuration resolved(Settings settings) const {
    std::vector<Address> upstreams;
    for (std::size_t i = 0; i < settings.routes.size(); ++i) {
      const HostPort& name = settings.routes[i].upstream;
      const bool is_same =
          configuration_.settings && configuration_.settings->routes[i].upstream == name;
      upstreams.push_back(is_same ? configuration_.upstreams[i] : resolve_to_reach(name).at(0));
    }
    return {std::make_shared<const Settings>(std::move(settings)), std::move(upstreams)};
  }

  void start_workers() {
    const Settings& settings = *configuration_.settings;
    std::vector<std::vector<UdpSocket>> sockets(settings.workers);
    for (std::size_t i = 0; i < settings.routes.size(); ++i) {
      SharedRoute& shared = *routes_.emplace_back(std::make_unique<SharedRoute>());
      shared.listen = settings.routes[i].listen.resolve().at(0);
      shared.cookie_key = random_key();
      shared.on_fetched_plan = [this, i](const std::shared_ptr<const Plan>& plan) {
        mailbox_.post([this, i, plan] { adopt(i, plan); });
      };
      std::vector<UdpSocket> group = UdpSocket::listen(shared.listen, settings.workers);
      for (std::size_t worker = 0; worker < group.size(); ++worker)
        sockets[worker].push_back(std::move(group[worker]));
      if (settings.mode != Mode::serve) continue;
      shared.ports = std::make_unique<PortBook>(held_ports_, shared.listen);
      keep_ports(*shared.ports, settings);
    }
    refuse_loops(configuration_);
    const steady_clock::time_point start = steady_clock::now();
    for (std::vector<UdpSocket>& own : sockets) {
      workers_.push_back(
          std::make_unique<Worker>(routes_, std::move(own), admission_, configuration_, start));
    }
  }

  [[nodiscard]] bool is_own_listener(const Address& upstream) const {
    return std::ranges::any_of(
        routes_, [&](const auto& route) { return loops_back(upstream, route->listen); });
  }

  void refuse_loops(const Configuration& configuration) const {
    for (const Address& upstream : configuration.upstreams) {
      if (is_own_listener(upstream))
        throw StartError(upstream.text() + " is both a listening address and an upstream");
    }
  }

  void apply(Configuration configuration) {
    const std::lock_guard lock(configuration_mutex_);
    configuration_ = std::move(configuration);
    for (const auto& worker : workers_) worker->configure(configuration_);
  }

  void reload() try {
    Settings settings = files_.load_settings();
    const Settings& old = *configuration_.settings;
    const auto listener = [](const Route& route) {
      return std::pair(route.listen, route.is_plain);
    };
    if (!std::ranges::equal(settings.routes, old.routes, {}, listener, listener) ||
        settings.workers != old.workers || settings.admin != old.admin ||
        settings.state_folder != old.state_folder) {
      throw StartError("a change of listeners, workers, admin or state_dir needs a restart");
    }
    if (settings.transparent) check_transparency();
    Configuration configuration = resolved(std::move(settings));
    refuse_loops(configuration);
    apply(std::move(configuration));
    set_json_logs(configuration_.settings->logs_json);
    last_reload_failed_ = false;
    log(Severity::info, "reloaded");
  } catch (const std::runtime_error& error) {
    last_reload_failed_ = true;
    log(Severity::error, fmt::format("reload refused, and nothing changed: {}", error.what()));
  }

  void adopt(std::size_t index, const std::shared_ptr<const Plan>& plan) {
    Settings settings = *configuration_.settings;
    Route& route = settings.routes[index];
    if (std::ranges::any_of(route.plans, [&](const auto& held) { return held->id == plan->id; }))
      return;
    route.plans.insert(route.plans.begin(), plan);
    route.plans.resize(std::min(route.plans.size(), Hello::max_plans));
    log(Severity::info,
        fmt::format("fetched plan {:016x} from {}", plan->id, route.upstream.text()));
    try {
      files_.store_plan(settings, route, *plan);
    } catch (const std::runtime_error& error) {
      log(Severity::warning,
          fmt::format("the plan will be fetched again next time: {}", error.what()));
    }
    apply(resolved(std::move(settings)));
  }

  void resolve_again() {
    const std::shared_ptr<const Settings> settings = configuration_.settings;
    auto answers = std::make_shared<std::vector<std::vector<Address>>>(settings->routes.size());
    const auto ask = [settings, answers] {
      for (std::size_t i = 0; i < answers->size(); ++i) {
        try {
          (*answers)[i] = resolve_to_reach(settings->routes[i].upstream);
        } catch (const StartError& error) {
          static RareWarning warn;
          warn([&] { return fmt::format("keeping the last address: {}", error.what()); });
        }
      }
    };
    loop_.in_background(ask, [this, settings, answers, is_alive = is_alive_] {
      if (!*is_alive) return;
      for (std::size_t i = 0; i < answers->size() && settings == configuration_.settings; ++i)
        follow(i, (*answers)[i]);
      resolve_timer_.start(in_milliseconds(configuration_.settings->resolve_every));
    });
  }

  void follow(std::size_t route, const std::vector<Address>& answers) {
    if (answers.empty() || std::ranges::count(answers, configuration_.upstreams[route]) != 0 ||
        is_own_listener(answers[0]))
      return;
    Configuration configuration = configuration_;
    configuration.upstreams[route] = answers[0];
    apply(std::move(configuration));
    log(Severity::info, fmt::format("new sessions go to {}", answers[0].text()));
  }

  void drain() {
    if (is_draining_.exchange(true)) loop_.stop();
    admission_.stop_admitting();
    log(Severity::info, "draining");
    drain_deadline_.start(in_milliseconds(configuration_.settings->drain_timeout));
    quiet_timer_.start(0ms, quiet_time);
  }

  void stop_if_quiet() {
    std::uint64_t sessions = 0;
    std::uint64_t datagrams = 0;
    for (const Counters& each : gather()) {
      sessions += each.sessions;
      for (const Tally& tally : {each.game[0], each.game[1], each.plain[0], each.plain[1]})
        datagrams += tally.count;
    }
    if (sessions == 0 || std::exchange(datagrams_so_far_, datagrams) == datagrams) loop_.stop();
  }

  /// The counters of the workers that answer in time.
  [[nodiscard]] std::vector<Counters> gather() const {
    std::vector<Counters> all;
    for (const auto& worker : workers_) {
      std::future<Counters> answer = worker->counters();
      if (answer.wait_for(worker_patience) == std::future_status::ready)
        all.push_back(answer.get());
    }
    return all;
  }

  [[nodiscard]] std::optional<std::string> metrics() {
    const std::vector<Counters> counters = gather();
    if (counters.size() != workers_.size()) return std::nullopt;
    const std::lock_guard lock(configuration_mutex_);
    return format_metrics(counters, *configuration_.settings, last_reload_failed_);
  }

  void forget_absent_players() const {
    for (const auto& route : routes_) {
      if (route->ports) route->ports->forget_absent();
    }
  }

  const ProxyFiles& files_;
  EventLoop loop_;
  SignalWatch interrupt_{loop_, SIGINT, [this] { loop_.stop(); }};
  SignalWatch terminate_{loop_, SIGTERM, [this] { drain(); }};
  SignalWatch hang_up_{loop_, SIGHUP, [this] { reload(); }};
  Timer resolve_timer_{loop_, [this] { resolve_again(); }};
  Timer absence_timer_{loop_, [this] { forget_absent_players(); }};
  Timer drain_deadline_{loop_, [this] { loop_.stop(); }};
  Timer quiet_timer_{loop_, [this] { stop_if_quiet(); }};
  Mailbox mailbox_{loop_};
  std::shared_ptr<bool> is_alive_ = std::make_shared<bool>(true);

  std::mutex configuration_mutex_;  ///< For changes, and for readers on other threads.
  Configuration configuration_;
  std::atomic<bool> is_draining_ = false;
  std::atomic<bool> last_reload_failed_ = false;
  std::optional<std::uint64_t> datagrams_so_far_;

  Admission admission_;
  HeldPorts held_ports_;
  std::vector<std::unique_ptr<SharedRoute>> routes_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::optional<AdminServer> admin_;
};

}  // namespace

void run_proxy(const ProxyFiles& files) {
  (void)std::signal(SIGPIPE, SIG_IGN);
  raise_descriptor_limit();
  Proxy(files).run();
  log(Severity::info, "stopped");
}

}  // namespace tightwire
