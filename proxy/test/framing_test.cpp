// Real framings and transports through the two real proxies.

#include <enet/enet.h>

#include <cmath>
#include <set>

#include "codec/simulate/fidelity.hpp"
#include "proxy/test/pair.hpp"
#include "tools/capture/capture_writer.hpp"

namespace tightwire::test {
namespace {

const std::string lossy_rules = "\n[fields.'game.Move']\nx = { step = 1 }\n";

Game framed_game(const std::string& profile) {
  return {blocks_in("docs/framing.md", "proto").at(0), profile, "game.Move"};
}

std::string both_ways(const std::string& top, const std::string& direction) {
  return fmt::format("{0}\nto_client = {{ {1} }}\nto_server = {{ {1} }}\n", top, direction);
}

/// Puts a message, in hex, into each of the manual's layouts, in its order.
using Wrapper = std::string (*)(const std::string& message, std::size_t size, int tick);
const std::array<Wrapper, 10> wrappers{
    [](const std::string& m, std::size_t, int) { return "01" + m; },
    [](const std::string& m, std::size_t size, int) {
      return fmt::format("{:02x}00 0100 {}", size + 4, m);
    },
    [](const std::string& m, std::size_t size, int) {
      return fmt::format("{0:02x}{1} {0:02x}{1}", size, m);
    },
    [](const std::string& m, std::size_t size, int) {
      return fmt::format("03 00{:02x}51{} 000302 0a0141 00020f ffff", size, m);
    },
    [](const std::string& m, std::size_t size, int) {
      return fmt::format("01 {:02x}00 {}{}", size, m, std::string(2 * (509 - size), '0'));
    },
    [](const std::string& m, std::size_t, int tick) {
      return fmt::format("0011223344556677 {:08x} 0001 {}{}", tick, m,
                         to_hex(Choices(tick).bytes(32)));
    },
    [](const std::string& m, std::size_t, int tick) {
      return (tick % 3 == 0 ? fmt::format("80 {:02x}00", tick) : "00") + m;
    },
    [](const std::string& m, std::size_t size, int) {
      return fmt::format("0801 12{:02x}{}", size, m);
    },
    [](const std::string& m, std::size_t size, int tick) {
      return fmt::format("1000 07000000 {:04x}{:04x}{}", tick, size, m);
    },
    [](const std::string& m, std::size_t size, int tick) {
      return fmt::format("07000000 51002000 {0:02x}000000 {0:02x}000000 00000000 {1:02x}000000 {2}",
                         tick, size, m);
    },
};

/// One end of a game on ENet. Every third message is reliable, and every tenth needs fragments.
struct EnetEnd {
  EnetEnd(const Game& game, const ENetAddress* address)
      : game(game),
        fidelity(*game.profile, *game.root),
        host(enet_host_create(address, 1, 2, 0, 0), enet_host_destroy) {
    BOOST_REQUIRE(host);
  }

  ByteBuffer message(int tick) const {
    const ByteBuffer move = encode(
        game, fmt::format("tick: {} x: {} y: {}", tick, 0.37 * tick, -1.1 * tick), "game.Move");
    return tick % 10 == 0 ? move + hex("7a b8 17") + Choices(tick).bytes(3000) : move;
  }

  void send(int tick) const {
    const ByteBuffer bytes = message(tick);
    const enet_uint32 unreliable =
        tick % 3 == 1 ? ENET_PACKET_FLAG_UNSEQUENCED : ENET_PACKET_FLAG_UNRELIABLE_FRAGMENT;
    enet_peer_send(
        peer, static_cast<enet_uint8>(tick % 2),
        enet_packet_create(bytes.data(), bytes.size(),
                           tick % 3 == 0 ? enet_uint32{ENET_PACKET_FLAG_RELIABLE} : unreliable));
  }

  void service() {
    for (ENetEvent event; enet_host_service(host.get(), &event, 1) > 0;) {
      if (event.type == ENET_EVENT_TYPE_CONNECT) peer = event.peer;
      if (event.type != ENET_EVENT_TYPE_RECEIVE) continue;
      const Bytes got(event.packet->data, event.packet->dataLength);
      BOOST_TEST(fidelity.compare(message(got[1]), got) == "");
      BOOST_TEST(seen.insert(got[1]).second);
      reliable += got[1] % 3 == 0 ? 1 : 0;
      enet_packet_destroy(event.packet);
    }
  }

  const Game& game;
  Fidelity fidelity;
  std::shared_ptr<ENetHost> host;
  ENetPeer* peer = nullptr;
  std::set<int> seen;
  int reliable = 0;
};

ENetAddress enet_address(const Address& address) {
  return {load<enet_uint32>(address.ip_bytes().data()), static_cast<enet_uint16>(address.port)};
}

}  // namespace

BOOST_AUTO_TEST_SUITE(framings)

BOOST_AUTO_TEST_CASE(each_layout_in_the_manual_crosses_both_proxies_lossless_and_lossy) {
  const std::vector<std::string> examples = blocks_in("docs/framing.md", "toml");
  BOOST_REQUIRE_EQUAL(examples.size(), wrappers.size());
  for (std::size_t i = 0; i < 2 * examples.size(); ++i) {
    const bool is_lossy = i % 2 != 0;
    Pair pair(framed_game(examples[i / 2] + (is_lossy ? lossy_rules : "")));
    pair.start();
    const GameSocket player = new_player();
    player.send(pair.connect->listen, {});
    const Address seen_as = pair.server->receive().value().from;
    for (int tick = 1; tick <= 20; ++tick) {
      const auto datagram = [&](double x) {
        const ByteBuffer move =
            encode(pair.game, fmt::format("tick: {} x: {} y: 2.5", tick, x), "game.Move");
        return hex(wrappers[i / 2](to_hex(move), move.size(), tick));
      };
      const double x = tick % 4 + 0.25;  // When it rounds to zero, the message shrinks.
      pair.server->send(seen_as, datagram(x));
      CHECK_SAME(player.receive().value().bytes, datagram(is_lossy ? std::floor(x) : x));
      player.send(pair.connect->listen, {});
      BOOST_REQUIRE(pair.server->receive());
    }
    BOOST_TEST(pair.serve->metric("raw_datagrams_total") <= 1, examples[i / 2]);
  }
}

BOOST_AUTO_TEST_CASE(a_game_on_enet_plays_through_ten_percent_loss) {
  for (const auto& [transport, rules] : std::vector<std::pair<std::string, std::string>>{
           {"enet", ""}, {"enet", lossy_rules}, {"enet_checksum", ""}}) {
    Pair pair(
        framed_game(both_ways("transport = '" + transport + "'", "message = 'game.Move'") + rules));
    const Address server_address = free_address();
    pair.start_serve({"--upstream", server_address.text()});
    const Middlebox lossy(pair.serve_address, 0.1);
    pair.start_connect({"--plan", pair.plan}, lossy.inside.address());

    const ENetAddress home = enet_address(server_address);
    const ENetAddress any_port = enet_address(address_of("127.0.0.1"));
    const ENetAddress entrance = enet_address(pair.connect->listen);
    std::array ends{EnetEnd(pair.game, &home), EnetEnd(pair.game, &any_port)};
    for (EnetEnd& end : ends) end.host->checksum = transport == "enet" ? nullptr : enet_crc32;
    enet_host_connect(ends[1].host.get(), &entrance, 2, 0);
    const auto until = [&](auto holds) {
      return eventually(
          [&] { return ends[0].service(), ends[1].service(), holds(ends[0]) && holds(ends[1]); },
          60s);
    };
    BOOST_REQUIRE(until([](const EnetEnd& end) { return end.peer != nullptr; }));
    for (int tick = 1; tick <= 120; ++tick) {
      for (EnetEnd& end : ends) end.send(tick), end.service();
    }
    BOOST_TEST(until([](const EnetEnd& end) { return end.reliable == 40; }));
    BOOST_TEST(ends[0].seen.size() + ends[1].seen.size() > 90U);
    BOOST_TEST((ends[0].fidelity.errors.fields["game.Move.x"].worst > 0) == !rules.empty());
    BOOST_TEST(pair.serve->metric("raw_datagrams_total") <
               pair.serve->metric("datagrams_total") / 2);
  }
}

BOOST_AUTO_TEST_SUITE_END()

// These need big packages, and run with "tools/dev test --all".
BOOST_AUTO_TEST_SUITE(big, *boost::unit_test::disabled())

BOOST_AUTO_TEST_CASE(games_on_kcp_play_through_ten_percent_loss) {
  const TemporaryFolder folder;
  const std::string source = SOURCE_DIR "/proxy/test/kcp_game.go";
  const std::string cache = BINARY_DIR "/go";
  const auto [built, log] = run({"go", "build", "-o", folder / "kcp_game", source},
                                {"GO111MODULE=off", "GOPATH=/usr/share/gocode", "GOCACHE=" + cache,
                                 "CGO_ENABLED=0", "GOFLAGS="});
  BOOST_REQUIRE_MESSAGE(built == 0, log);
  const std::string bare = "message = 'game.Move'";
  for (const auto& [mode, profile] : std::vector<std::pair<std::string, std::string>>{
           {"message", both_ways("transport = 'kcp'", bare)},
           {"stream", both_ways("transport = 'kcp'",
                                "framing = [{ field = 'n', type = 'u16le' }, { message = "
                                "'game.Move', size = 'n' }]")},
           {"lossy", both_ways("transport = 'kcp'\nwhole_messages = true", bare) + lossy_rules}}) {
    Pair pair(framed_game(profile));
    const Address server_address = free_address();
    pair.start_serve({"--upstream", server_address.text()});
    const Middlebox lossy(pair.serve_address, 0.1);
    pair.start_connect({"--plan", pair.plan}, lossy.inside.address());
    const auto [status, output] =
        run({folder / "kcp_game", mode, server_address.text(), pair.connect->listen.text()});
    BOOST_TEST(status == 0, mode << ": " << output);
    BOOST_TEST(pair.serve->metric("raw_datagrams_total") <
               pair.serve->metric("datagrams_total") / 2);
  }
}

BOOST_FIXTURE_TEST_CASE(tshark_reads_the_proxy_protocol_header, Pair) {
  const Address entrance = free_address("::");
  start_serve({"--proxy-protocol", "--plain-listen", entrance.text()});
  for (const auto& [host, field] :
       {std::pair("127.0.0.1", "proxy.src.ipv4"), {"::1", "proxy.src.ipv6"}}) {
    const GameSocket player = new_player(host);
    player.send(address_of(host, entrance.port), numbered(1));
    const GameSocket::Arrival arrival = server->receive().value();
    CaptureWriter(folder / "seen.pcap").add({{}, arrival.from, server->address(), arrival.bytes});
    CHECK_HAS(run({"tshark", "-r", folder / "seen.pcap", "-o", "udp.try_heuristic_first:TRUE", "-T",
                   "fields", "-e", field, "-e", "proxy.srcport", "-e", "proxy.dstport"})
                  .second,
              fmt::format("{}\t{}\t{}", host, player.address().port, entrance.port));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace tightwire::test
