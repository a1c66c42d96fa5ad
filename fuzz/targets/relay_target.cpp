// The session logic of `connect` in front of `serve`, and of a plain relay, with no sockets.

#include <deque>
#include <set>
#include <utility>

#include "fuzz/targets/games.hpp"
#include "fuzz/targets/targets.hpp"
#include "proxy/relay/connect_relay.hpp"
#include "proxy/relay/plain_relay.hpp"
#include "proxy/relay/serve_relay.hpp"

namespace tightwire::fuzz {
namespace {

using namespace std::chrono_literals;

constexpr std::uint8_t player_count = 6;

/// Bytes on their way to or from the socket with this port.
using Mail = std::deque<std::pair<std::uint32_t, ByteBuffer>>;

/// One relay. Each of its upstream sockets has a port of its own, which is never used again.
class Hop final : public Network {
 public:
  Hop(Mode mode, bool is_plain, const PlanList& plans, Choices& choices, Workspace& work) {
    const RelayContext context{*this, admission_, work, counters_};
    if (is_plain) {
      relay_ = std::make_unique<PlainRelay>(context, Key{});
    } else if (mode == Mode::serve) {
      relay_ = std::make_unique<ServeRelay>(context, Key{}, Key{1, 2}, roster_);
    } else {
      relay_ = std::make_unique<ConnectRelay>(context, Key{});
    }
    settings_->max_sessions = 1 + choices.below(8);
    settings_->idle_timeout = choices.among<Time>({500ms, 60s});
    configure(plans, {});
  }

  void configure(const PlanList& plans, Time now) {
    relay_->configure(settings_, {{}, {}, plans}, now);
  }

  void take_from_clients(Mail& mail, Time now) {
    for (const auto& [port, bytes] : std::exchange(mail, {}))
      relay_->from_client({{{}, port}}, std::array{Bytes(bytes)}, now);
    relay_->poll(now);
    promise(std::cmp_less_equal(sockets(), settings_->max_sessions),
            "there are more sessions than the limit");
  }

  void make_room() { settings_->max_sessions = Settings().max_sessions; }

  void check_that_silence_ends_all(Time now) {
    relay_->poll(now + settings_->idle_timeout);
    promise(sockets() == 0, "an idle session is not ended");
  }

  void take_from_upstream(Mail& mail, Time now) {
    for (const auto& [port, bytes] : std::exchange(mail, {})) {
      const std::array batch{Bytes(bytes)};
      const Upstream* const upstream = upstreams_.at(port).lock().get();
      if (Session* const session = upstream != nullptr ? relay_->find(*upstream) : nullptr)
        relay_->from_upstream(*session, now, [&] { return std::span<const Bytes>(batch); });
    }
  }

  Mail to_clients, to_upstream;

 private:
  struct Socket final : Upstream {
    std::uint32_t port = 0;
  };

  [[nodiscard]] std::ptrdiff_t sockets() const {
    return std::ranges::count(upstreams_, false, &std::weak_ptr<Upstream>::expired);
  }

  std::shared_ptr<Upstream> open_upstream(const Peer& /*peer*/, const Key& /*player*/) override {
    auto socket = std::make_shared<Socket>();
    socket->port = static_cast<std::uint32_t>(upstreams_.size());
    upstreams_.push_back(socket);
    return socket;
  }
  std::unique_ptr<Subscription> subscribe(Upstream& /*upstream*/, Session& /*session*/) override {
    return nullptr;
  }
  std::shared_ptr<Upstream> replacement_for(const Upstream& /*upstream*/,
                                            bool /*may_follow*/) override {
    return random_.one_in(4) ? open_upstream({}, {}) : nullptr;
  }
  void send_to_client(const Peer& peer, Bytes bytes) override {
    to_clients.emplace_back(peer.remote.port, ByteBuffer(bytes.begin(), bytes.end()));
  }
  void send_upstream(Upstream& upstream, Bytes bytes) override {
    to_upstream.emplace_back(static_cast<Socket&>(upstream).port,
                             ByteBuffer(bytes.begin(), bytes.end()));
  }
  void share_plan(const std::shared_ptr<const Plan>& /*plan*/) override {}
  void fill_random(std::span<std::uint8_t> bytes) override {
    copy_bytes(bytes.data(), random_.bytes(bytes.size()));
  }

  Choices random_{1};
  std::shared_ptr<Settings> settings_ = std::make_shared<Settings>();
  Admission admission_;
  Roster roster_;
  Counters counters_;
  std::vector<std::weak_ptr<Upstream>> upstreams_;
  std::unique_ptr<Relay> relay_;
};

}  // namespace

/// Each datagram names its player and has a number, and the server sends it back.
void relays(Bytes input) {
  Choices choices(0, input);
  const std::array<PlanList, 3> offers{
      {{}, {game_at(2, false).plan}, {game_at(3, false).plan, game_at(2, false).plan}}};
  const bool is_plain = choices.one_in(4);
  Hop connect(Mode::connect, is_plain, offers[choices.below(3)], choices, workspace());
  Hop serve(Mode::serve, is_plain, offers[1], choices, workspace());
  std::map<std::uint32_t, std::uint8_t> senders;  // By the port that the server sees.
  std::set<ByteBuffer> owed;
  std::size_t sent = 0;
  Time now{};

  // Returns whether the player's datagram came straight back.
  const auto play = [&](std::uint8_t player, bool may_lose) {
    ++sent;
    const ByteBuffer datagram{0x08, player, 0x18, static_cast<std::uint8_t>(0x80 | sent),
                              static_cast<std::uint8_t>(1 + sent / 128)};
    owed.insert(datagram);
    Mail mail{{player, datagram}};
    connect.take_from_clients(mail, now);
    if (may_lose && choices.one_in(16)) connect.to_upstream.clear();
    serve.take_from_clients(connect.to_upstream, now);
    for (const auto& [port, bytes] : serve.to_upstream) {
      promise(owed.contains(bytes) && senders.try_emplace(port, bytes[1]).first->second == bytes[1],
              "the server got junk, an old datagram, or two players on one port");
    }
    serve.take_from_upstream(serve.to_upstream, now);
    if (may_lose && choices.one_in(16)) serve.to_clients.clear();
    connect.take_from_upstream(serve.to_clients, now);
    for (const auto& [port, bytes] : std::exchange(connect.to_clients, {})) {
      promise(owed.erase(bytes) == 1 && bytes[1] == port,
              "a player got another's datagram, or its own again");
    }
    return !owed.contains(datagram);
  };

  for (int step = 0; step < 500 && !choices.rest().empty(); ++step) {
    now += choices.among<Time>({1ms, 1ms, 1ms, 150ms, 600ms});
    if (choices.one_in(32))
      (choices.one_in(2) ? connect : serve).configure(offers[choices.below(3)], now);
    play(static_cast<std::uint8_t>(1 + choices.below(player_count)), true);
  }

  for (Hop* hop : {&connect, &serve}) hop->make_room();
  for (std::uint8_t player = 1; player <= player_count; ++player) {
    for (const Time until = now + 8s; !play(player, false); now += 100ms)
      promise(now < until, "a player is never answered");
  }
  for (Hop* hop : {&connect, &serve}) hop->check_that_silence_ends_all(now);
}

}  // namespace tightwire::fuzz
