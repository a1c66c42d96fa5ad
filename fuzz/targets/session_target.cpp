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
    Io io{work_, player, now_};
    const ByteBuffer datagram{0x08, static_cast<std::uint8_t>(player.index + 1),
                              0x18, static_cast<std::uint8_t>(1 + sent_ / 127 % 127),
                              0x20, static_cast<std::uint8_t>(1 + sent_ % 127)};
    switch (choices_.below(8)) {
      case 0: player.address = choices_.below(address_count); break;
      case 1: now_ += choices_.among<Time>({1ms, 150ms, 1100ms, 11s}); break;
      case 2: answer_from_the_server(); break;
      case 3:
        take(choices_.below(address_count), history_.empty() || choices_.one_in(2)
                                                ? choices_.bytes(choices_.below(80))
                                                : history_[choices_.below(history_.size())]);
        break;
      default: ++sent_; player.link.send(std::array{Bytes(datagram)}, io);
    }
    now_ += 1us;
    player.link.poll(io);
    settle();
    check_limits();
  }

 private:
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
    Session* session = nullptr;
  };

  struct Worker final : Network {
    explicit Worker(World& world)
        : world(world),
          relay({*this, world.admission_, world.work_, counters}, {}, {1, 2}, world.roster_) {}

    std::shared_ptr<Upstream> open_upstream(const Peer& peer, const Key& /*player*/) override {
      if (world.choices_.one_in(16))
        throw std::system_error(std::make_error_code(std::errc::too_many_files_open));
      world.openings_.push_back(world.now_);
      return std::make_shared<FakeUpstream>(world, peer);
    }
    std::unique_ptr<Subscription> subscribe(Upstream& upstream, Session& session) override {
      static_cast<FakeUpstream&>(upstream).relay = &relay;
      static_cast<FakeUpstream&>(upstream).session = &session;
      return nullptr;
    }
    void send_to_client(const Peer& peer, Bytes bytes) override {
      world.answered_[peer.remote.port] += bytes.size();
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

    void on_packet(Bytes packet) override {
      world.has_opened_[address] = world.has_opened_[address] || has_marker(packet, Marker::open);
      world.to_serve_.emplace_back(address,
                                   world.history_.emplace_back(packet.begin(), packet.end()));
    }
    void on_datagram(Bytes datagram) override {
      promise(datagram.size() >= 2 && datagram[1] == index + 1, "a player got another's datagram");
    }

    World& world;
    std::size_t index, address;
    ClientLink link;
  };

  void take(std::size_t address, const ByteBuffer& packet) {
    answered_[address] = 0;
    workers_[address % 2]->relay.from_client(peer_at(address), std::array{Bytes(packet)}, now_);
    promise(has_opened_[address] || answered_[address] <= packet.size(),
            "an address that proved nothing got more than it sent");
  }

  void check_limits() const {
    promise(upstreams_.size() <= settings_->max_sessions, "there are more sessions than the limit");
    for (const FakeUpstream* each : upstreams_) {
      promise(std::cmp_less_equal(std::ranges::count(upstreams_, each->ip, &FakeUpstream::ip),
                                  settings_->max_sessions_per_address),
              "one address has more sessions than the limit");
    }
    // A burst, and a second's worth more.
    const auto lately = std::ranges::count_if(openings_, [&](Time at) { return now_ - at < 1s; });
    promise(std::cmp_less_equal(lately, 2 * settings_->handshakes_per_second),
            "sessions open faster than the limit");
  }

  void answer_from_the_server() {
    if (upstreams_.empty()) return;
    FakeUpstream& upstream = *upstreams_[choices_.below(upstreams_.size())];
    ByteBuffer datagram{0x08, upstream.player};
    if (choices_.one_in(8)) {  // A payload long enough to count toward the memory limit.
      datagram.insert(datagram.end(), {0x22, 0x80, 0x80, 0x01});
      datagram.resize(datagram.size() + 0x4000);
    }
    const std::array batch{Bytes(datagram)};
    if (upstream.player != 0 && upstream.relay->find(upstream) != nullptr)
      upstream.relay->from_upstream(*upstream.session, now_,
                                    [&] { return std::span<const Bytes>(batch); });
  }

  void settle() {
    for (const auto& worker : workers_) worker->relay.poll(now_);
    for (const auto& [address, packet] : std::exchange(to_serve_, {})) take(address, packet);
    for (const auto& [address, packet] : std::exchange(to_players_, {})) {
      for (const auto& player : players_) {
        Io io{work_, *player, now_};
        if (player->address == address) player->link.receive(packet, io);
      }
    }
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
  std::array<std::size_t, address_count> answered_{};
  std::array<bool, address_count> has_opened_{};
};

}  // namespace

void sessions(Bytes input) {
  static Workspace work;
  Choices choices(0, input);
  World world(choices, work);
  for (int step = 0; step < 2000 && !choices.rest().empty(); ++step) world.step();
}

}  // namespace tightwire::fuzz
