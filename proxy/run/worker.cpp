#include "proxy/run/worker.hpp"

#include <bitset>

#include "proxy/relay/connect_relay.hpp"
#include "proxy/relay/log.hpp"
#include "proxy/relay/plain_relay.hpp"
#include "proxy/run/upstream_socket.hpp"

namespace tightwire {
namespace {

/// Deadlines this close together share one wake-up.
constexpr std::chrono::milliseconds timer_slack(4);

void random_bytes(std::span<std::uint8_t> bytes) {
  if (uv_random(nullptr, nullptr, bytes.data(), bytes.size(), 0, nullptr) != 0) std::abort();
}

}  // namespace

Key random_key() {
  std::array<std::uint8_t, sizeof(Key)> bytes{};
  random_bytes(bytes);
  return load<Key>(bytes.data());
}

/// Joins one route's relay to real sockets.
class Worker::Listener final : public Network {
 public:
  Listener(Worker& worker, SharedRoute& shared, UdpSocket socket, Admission& admission, Mode mode,
           bool is_plain)
      : worker_(worker),
        shared_(shared),
        socket_(std::move(socket)),
        watch_(worker.loop_, socket_.descriptor(), [this] { on_readable(); }) {
    const RelayContext context{*this, admission, worker.work_, worker.counters_};
    if (is_plain) {
      relay = std::make_unique<PlainRelay>(context, random_key());
    } else if (mode == Mode::serve) {
      relay = std::make_unique<ServeRelay>(context, random_key(), shared.cookie_key, shared.roster);
    } else {
      relay = std::make_unique<ConnectRelay>(context, random_key());
    }
  }

  void configure(const Configuration& configuration, std::size_t route) {
    settings_ = configuration.settings;
    upstream_ = configuration.upstreams[route];
    relay->configure(settings_, settings_->routes[route], worker_.now());
  }

  [[nodiscard]] const UdpSocket& socket() const noexcept { return socket_; }

  std::shared_ptr<Upstream> open_upstream(const Peer& peer, const Key& player) override {
    const Address listener{peer.local != Address::Ip{} ? peer.local : shared_.listen.ip,
                           shared_.listen.port};
    return std::make_shared<UpstreamSocket>(
        UpstreamSocket::Request{peer.remote, listener, upstream_, player}, *settings_,
        shared_.ports.get());
  }

  std::unique_ptr<Subscription> subscribe(Upstream& upstream, Session& session) override {
    return std::make_unique<UpstreamWatch>(*this, static_cast<UpstreamSocket&>(upstream).socket(),
                                           session);
  }

  std::shared_ptr<Upstream> replacement_for(const Upstream& upstream, bool may_follow) override
      try {
    const auto& old = static_cast<const UpstreamSocket&>(upstream);
    UpstreamSocket::Request request = old.request();
    const std::optional<Address::Ip> source = source_toward(request.upstream);
    if ((may_follow || !source) && request.upstream != upstream_) {
      request.upstream = upstream_;
    } else if (!source || source == old.source()) {
      return nullptr;
    }
    auto socket = std::make_shared<UpstreamSocket>(request, *settings_, shared_.ports.get());
    static RareWarning warn;
    warn([&] {
      return fmt::format("no answer from {}, so {} goes on through a new socket to {}",
                         old.request().upstream.text(), request.client.text(),
                         request.upstream.text());
    });
    return socket;
  } catch (const std::system_error&) {
    return nullptr;  // The network is still down.
  }

  void send_to_client(const Peer& peer, Bytes bytes) override {
    worker_.to_clients_.add(socket_, &peer, {}, bytes);
  }

  void send_upstream(Upstream& upstream, Bytes bytes) override {
    worker_.to_upstreams_.add(static_cast<UpstreamSocket&>(upstream).socket(), nullptr,
                              upstream.prefix, bytes);
  }

  void share_plan(const std::shared_ptr<const Plan>& plan) override {
    shared_.on_fetched_plan(plan);
  }
  void fill_random(std::span<std::uint8_t> bytes) override { random_bytes(bytes); }

 private:
  class UpstreamWatch final : public Subscription {
   public:
    UpstreamWatch(Listener& listener, const UdpSocket& socket, Session& session)
        : listener_(listener),
          socket_(socket),
          session_(session),
          watch_(listener.worker_.loop_, socket.descriptor(), [this] { on_readable(); }) {}
    UpstreamWatch(const UpstreamWatch&) = delete;
    UpstreamWatch& operator=(const UpstreamWatch&) = delete;

    /// The socket may close next, and its number be reused.
    ~UpstreamWatch() override { listener_.worker_.to_upstreams_.flush(); }

   private:
    void on_readable() {
      Worker& worker = listener_.worker_;
      listener_.relay->from_upstream(session_, worker.now(), [&] {
        const std::span<const Bytes> datagrams = worker.inbox_.receive(socket_);
        static RareWarning warn;
        if (worker.inbox_.was_refused())
          warn([&] { return "nothing listens at the upstream " + listener_.upstream_.text(); });
        return datagrams;
      });
    }

    Listener& listener_;
    const UdpSocket& socket_;
    Session& session_;
    ReadWatch watch_;
  };

  /// Hands over each client's datagrams together, so that they can share a packet.
  void on_readable() {
    const std::span<const Bytes> datagrams = worker_.inbox_.receive_from_any(socket_);
    const Time now = worker_.now();
    for (std::size_t i = 0; i < datagrams.size(); ++i) peers_[i] = worker_.inbox_.peer(i);
    std::bitset<Inbox::capacity> taken;
    for (std::size_t first = 0; first < datagrams.size(); ++first) {
      if (taken[first]) continue;
      std::size_t count = 0;
      for (std::size_t i = first; i < datagrams.size(); ++i) {
        if (peers_[i].remote.port != peers_[first].remote.port || peers_[i] != peers_[first])
          continue;
        group_[count++] = datagrams[i];
        taken[i] = true;
      }
      relay->from_client(peers_[first], {group_.data(), count}, now);
    }
    worker_.to_upstreams_.flush();
  }

  Worker& worker_;
  SharedRoute& shared_;
  UdpSocket socket_;
  ReadWatch watch_;
  std::shared_ptr<const Settings> settings_;
  Address upstream_;
  std::array<Peer, Inbox::capacity> peers_{};
  std::array<Bytes, Inbox::capacity> group_{};

 public:
  std::unique_ptr<Relay> relay;  ///< Last, so that its sessions end while the rest still stands.
};

Worker::Worker(std::span<const std::unique_ptr<SharedRoute>> routes, std::vector<UdpSocket> sockets,
               Admission& admission, const Configuration& configuration,
               std::chrono::steady_clock::time_point start)
    : start_(start),
      to_clients_(counters_.dropped(Drop::send_failed)),
      to_upstreams_(counters_.dropped(Drop::send_failed)),
      timer_(loop_, [this] { on_timer(); }),
      before_sleep_(loop_, [this] { before_sleep(); }),
      mailbox_(loop_) {
  work_.transcoder.observe_escapes(&counters_);
  const Settings& settings = *configuration.settings;
  for (std::size_t i = 0; i < routes.size(); ++i) {
    listeners_.push_back(std::make_unique<Listener>(*this, *routes[i], std::move(sockets[i]),
                                                    admission, settings.mode,
                                                    settings.routes[i].is_plain));
    listeners_[i]->configure(configuration, i);
  }
  thread_ = std::thread([this] { loop_.run(); });
}

Worker::~Worker() {
  mailbox_.post([this] { loop_.stop(); });
  thread_.join();
  to_clients_.flush();
}

void Worker::configure(const Configuration& configuration) {
  mailbox_.post([this, configuration] {
    for (std::size_t i = 0; i < listeners_.size(); ++i) listeners_[i]->configure(configuration, i);
  });
}

std::future<Counters> Worker::counters() {
  auto promise = std::make_shared<std::promise<Counters>>();
  mailbox_.post([this, promise] {
    counters_.links = work_.counters;
    std::uint64_t& overflows = counters_.dropped(Drop::receive_overflow) = 0;
    for (const auto& listener : listeners_) overflows += listener->socket().overflows();
    promise->set_value(counters_);
  });
  return promise->get_future();
}

void Worker::before_sleep() {
  to_clients_.flush();
  to_upstreams_.flush();
  Time deadline = never;
  for (const auto& listener : listeners_)
    deadline = std::min(deadline, listener->relay->deadline());
  if (deadline >= timer_at_) return;
  timer_at_ = deadline;
  timer_.start(std::max(std::chrono::ceil<std::chrono::milliseconds>(deadline - now()), {}) +
               timer_slack);
}

void Worker::on_timer() {
  timer_at_ = never;
  for (const auto& listener : listeners_) listener->relay->poll(now());
}

}  // namespace tightwire
