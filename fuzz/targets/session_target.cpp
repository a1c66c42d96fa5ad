// The session logic of `serve` on two workers, with no sockets.

#include <set>
#include <utility>

#include "codec/link/client_link.hpp"
#include "fuzz/targets/games.hpp"
#include "fuzz/targets/targets.hpp"
#include "proxy/relay/serve_relay.hpp"

namespace tightwire::fuzz {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t player_count = 6;
constexpr std::size_t address_count = 8;

Peer peer_at(std::size_t index) {
  return {
      {Address::mapped({static_cast<in_addr_t>(index / 3)}), static_cast<std::uint32_t>(index)}};
}

class World {
 public:
  World(Choices& choices, Workspace& work) : choices_(choices), work_(work) {
    settings_->max_sessions = 1 + choices.below(player_count);
    settings_->max_sessions_per_address = 1 + choices.below(3);
    settings_->handshakes_per_second = choices.among<std::size_t>({1, 1000});
    settings_->idle_timeout = choices.among<Time>({500ms, 60s});
    settings_->max_link_mib = choices.among<std::size_t>({1024, 0});
    for (auto& worker : workers_) {
      worker = std::make_unique<Worker>(*this);
      worker->relay.configure(settings_, {{}, {}, plans_}, now_);
    }
    for (std::size_t i = 0; i < player_count; ++i)
      players_.push_back(std::make_unique<Player>(*this, i));
  }

  void step() {
    Player& player = *players_[choices_.below(player_count)];
    switch (choices_.below(8)) {
      case 0: player.move_to(choices_.below(address_count)); break;
      case 1: now_ += choices_.among<Time>({1ms, 150ms, 1100ms, 11s}); break;
      case 2:
        if (!upstreams_.empty())
          answer(*upstreams_[choices_.below(upstreams_.size())], choices_.one_in(8));
        break;
      case 3:
        take(choices_.below(address_count), history_.empty() || choices_.one_in(2)
                                                ? choices_.bytes(choices_.below(80))
                                                : history_[choices_.below(history_.size())]);
        break;
      default: player.send();
    }
    now_ += 1us;
    settle(player);
  }

  /// With room for all, every player must be heard and answered. Silence must then end them all.
  void finish() {
    *settings_ = {.idle_timeout = settings_->idle_timeout};
    is_calm_ = true;
    for (const auto& player : players_) player->move_to(address_count + player->index);
    for (int round = 0; round < 28; ++round) {
      now_ += 250ms;
      for (const auto& player : players_) {
        player->is_answered = false;
        player->send();
        settle(*player);
      }
      for (FakeUpstream* upstream : std::vector(upstreams_)) {
        if (std::ranges::count(upstreams_, upstream) != 0) answer(*upstream, false);
      }
      settle(*players_[0]);
      if (std::ranges::all_of(players_, &Player::is_answered)) break;
    }
    promise(std::ranges::all_of(players_, &Player::is_answered), "a player is never answered");
    for (const auto& worker : workers_) worker->relay.poll(now_ + settings_->idle_timeout);
    promise(upstreams_.empty() && admission_.link_memory == 0, "an idle session is not ended");
  }

 private:
  /// All that has passed between the proxy and one address.
  struct Account {
    std::size_t received = 0;
    std::size_t sent = 0;
    std::set<Cookie> welcomes;
    bool is_proved = false;  ///< An opening came from it, with a cookie that was sent to it.
  };

  struct FakeUpstream final : Upstream {
    FakeUpstream(World& world, const Peer& peer) : world(world), ip(peer.remote.ip) {
      world.upstreams_.push_back(this);
    }
    FakeUpstream(const FakeUpstream&) = delete;
    FakeUpstream& operator=(const FakeUpstream&) = delete;
    ~FakeUpstream() override { std::erase(world.upstreams_, this); }

    World& world;
    Address::Ip ip;           ///< That its player came from.
    std::uint8_t player = 0;  ///< Counted from 1, once it has sent something.
    Relay* relay = nullptr;
  };

  struct Worker final : Network {
    explicit Worker(World& world)
        : world(world),
          relay({*this, world.admission_, world.work_, counters}, {}, {1, 2}, world.roster_) {}

    std::shared_ptr<Upstream> open_upstream(const Peer& peer, const Key& /*player*/) override {
      promise(world.accounts_[peer.remote.port].is_proved, "an unproved address got a session");
      if (!world.is_calm_ && world.choices_.one_in(16))
        throw std::system_error(std::make_error_code(std::errc::too_many_files_open));
      world.openings_.push_back(world.now_);
      return std::make_shared<FakeUpstream>(world, peer);
    }
    std::unique_ptr<Subscription> subscribe(Upstream& upstream, Session& /*session*/) override {
      static_cast<FakeUpstream&>(upstream).relay = &relay;
      return nullptr;
    }
    std::shared_ptr<Upstream> replacement_for(const Upstream& /*upstream*/,
                                              bool /*may_follow*/) override {
      return nullptr;
    }
    void send_to_client(const Peer& peer, Bytes bytes) override {
      Account& account = world.accounts_[peer.remote.port];
      account.sent += bytes.size();
      promise(account.is_proved || account.sent <= account.received,
              "an unproved address got more than it sent");
      promise(world.answering_ == nullptr || world.answering_->homes.contains(peer.remote.port),
              "a player's packet went to an address that it never had");
      if (const std::optional<Welcome> welcome = read_welcome(bytes))
        account.welcomes.insert(welcome->cookie);
      world.to_players_.emplace_back(peer.remote.port, ByteBuffer(bytes.begin(), bytes.end()));
    }
    void send_upstream(Upstream& upstream, Bytes bytes) override {
      std::uint8_t& player = static_cast<FakeUpstream&>(upstream).player;
      promise(bytes.size() == 6 && world.delivered_.emplace(bytes.begin(), bytes.end()).second,
              "the server got junk, or a datagram again");
      promise(player == 0 || player == bytes[1], "two players share an upstream");
      player = bytes[1];
    }
    void share_plan(const std::shared_ptr<const Plan>& /*plan*/) override {}
    void fill_random(std::span<std::uint8_t> /*bytes*/) override {}

    World& world;
    Counters counters;
    ServeRelay relay;
  };

  struct Player final : LinkOutput {
    Player(World& world, std::size_t index)
        : world(world),
          index(index),
          address(index),
          link({world.plans_}, load<ClientLink::Seed>(Choices(index).bytes(32).data())) {}

    void move_to(std::size_t home) { homes.insert(address = home); }

    void send() {
      const std::size_t count = ++world.sent_;
      const ByteBuffer datagram{0x08, static_cast<std::uint8_t>(index + 1),
                                0x18, static_cast<std::uint8_t>(1 + count / 127 % 127),
                                0x20, static_cast<std::uint8_t>(1 + count % 127)};
      Io io{world.work_, *this, world.now_};
      link.send(std::array{Bytes(datagram)}, io);
    }

    void on_packet(Bytes packet) override {
      world.to_serve_.emplace_back(address,
                                   world.history_.emplace_back(packet.begin(), packet.end()));
    }
    void on_datagram(Bytes datagram) override {
      promise(datagram.size() >= 2 && datagram[1] == index + 1, "a player got another's datagram");
      is_answered = true;
    }

    World& world;
    std::size_t index, address;
    std::set<std::size_t> homes{address};
    bool is_answered = false;
    ClientLink link;
  };

  void take(std::size_t address, const ByteBuffer& packet) {
    Account& account = accounts_[address];
    account.received += packet.size();
    const std::optional<Open> open = read_open(packet);
    account.is_proved |= open && account.welcomes.contains(open->cookie);
    workers_[address % 2]->relay.from_client(peer_at(address), std::array{Bytes(packet)}, now_);
  }

  void check_limits() const {
    promise(upstreams_.size() <= settings_->max_sessions, "there are more sessions than the limit");
    for (const FakeUpstream* each : upstreams_) {
      promise(std::cmp_less_equal(std::ranges::count(upstreams_, each->ip, &FakeUpstream::ip),
                                  settings_->max_sessions_per_address),
              "one address has more sessions than the limit");
    }
    promise(settings_->max_link_mib != 0 || admission_.link_memory == 0,
            "links hold more memory than the limit");
    // A burst, and a second's worth more.
    const auto lately = std::ranges::count_if(openings_, [&](Time at) { return now_ - at < 1s; });
    promise(std::cmp_less_equal(lately, 2 * settings_->handshakes_per_second),
            "sessions open faster than the limit");
  }

  /// A long answer counts toward the memory limit.
  void answer(FakeUpstream& upstream, bool is_long) {
    Session* const session = upstream.relay->find(upstream);
    if (upstream.player == 0 || session == nullptr) return;
    ByteBuffer datagram{0x08, upstream.player};
    if (is_long) {
      datagram.insert(datagram.end(), {0x22, 0x80, 0x80, 0x01});
      datagram.resize(datagram.size() + 0x4000);
    }
    const std::array batch{Bytes(datagram)};
    answering_ = players_[upstream.player - 1].get();
    upstream.relay->from_upstream(*session, now_, [&] { return std::span<const Bytes>(batch); });
    answering_ = nullptr;
  }

  /// Polls one player and the workers, and carries what is on its way.
  void settle(Player& polled) {
    Io own{work_, polled, now_};
    polled.link.poll(own);
    for (const auto& worker : workers_) worker->relay.poll(now_);
    for (const auto& [address, packet] : std::exchange(to_serve_, {})) take(address, packet);
    for (const auto& [address, packet] : std::exchange(to_players_, {})) {
      for (const auto& player : players_) {
        Io io{work_, *player, now_};
        if (player->address == address) player->link.receive(packet, io);
      }
    }
    check_limits();
  }

  Choices& choices_;
  Workspace& work_;
  PlanList plans_{game_at(2, false).plan};
  std::shared_ptr<Settings> settings_ = std::make_shared<Settings>();
  Time now_{};
  std::size_t sent_ = 0;
  std::vector<FakeUpstream*> upstreams_;
  Admission admission_;
  Roster roster_;
  std::array<std::unique_ptr<Worker>, 2> workers_;
  std::vector<std::unique_ptr<Player>> players_;
  std::vector<std::pair<std::size_t, ByteBuffer>> to_serve_, to_players_;
  std::vector<ByteBuffer> history_;
  std::vector<Time> openings_;
  std::set<ByteBuffer> delivered_;
  std::map<std::size_t, Account> accounts_;
  const Player* answering_ = nullptr;  ///< Whose datagram the server is sending.
  bool is_calm_ = false;
};

}  // namespace

void sessions(Bytes input) {
  Choices choices(0, input);
  World world(choices, workspace());
  for (int step = 0; step < 2000 && !choices.rest().empty(); ++step) world.step();
  world.finish();
}

}  // namespace tightwire::fuzz
