// What has broken other UDP proxies, on the real program with real sockets.

#include <set>

#include "proxy/test/pair.hpp"

namespace tightwire::test {
namespace {

/// Each of `count` new players sends its number. Returns the server's view of those that got
/// through.
std::map<ByteBuffer, Address> join(const Pair& pair, std::vector<GameSocket>& players,
                                   std::size_t count, std::chrono::milliseconds patience) {
  std::map<ByteBuffer, Address> seen;
  const auto collect = [&](std::chrono::milliseconds wait) {
    while (const auto arrival = pair.server->receive(seen.size() == count ? 0ms : wait))
      BOOST_REQUIRE(seen.emplace(arrival->bytes, arrival->from).second);
  };
  for (std::size_t i = 1; i <= count; ++i) {
    players.push_back(new_player());
    players.back().send(pair.connect->listen, pair.numbered(players.size()));
    if (i % 50 == 0) collect(10ms);
  }
  collect(patience);
  return seen;
}

std::size_t lines_in(const std::string& text) {
  return static_cast<std::size_t>(std::ranges::count(text, '\n'));
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(traffic, Pair)

BOOST_AUTO_TEST_CASE(a_wildcard_listener_answers_from_the_address_that_was_asked) {
  for (const auto& [wildcard, asked] :
       {std::pair("0.0.0.0", "127.0.0.2"), {"::", "127.0.0.2"}, {"::", "::1"}}) {
    serve_address = free_address(wildcard);
    const Address plain = free_address(wildcard);
    start_serve({"--plain-listen", plain.text()});
    start_connect({"--plan", plan}, address_of(asked, serve_address.port));
    round_trip(new_player());
    round_trip(new_player(address_of(asked).is_v4() ? "127.0.0.1" : "::1"),
               address_of(asked, plain.port));
  }
}

BOOST_AUTO_TEST_CASE(the_game_server_may_be_on_ipv6_or_have_a_name) {
  server = new_player("::1");
  start();
  round_trip(new_player());
  server = new_player();
  start({"--upstream", fmt::format("localhost:{}", server->address().port)});
  round_trip(new_player());
}

BOOST_AUTO_TEST_CASE(a_server_that_was_down_gets_the_next_datagram_once_from_the_same_port) {
  start();
  const GameSocket player = new_player();
  const Address before = round_trip(player);
  const Address home = server->address();
  server.reset();
  for (int i = 0; i < 10; ++i) {
    player.send(connect->listen, numbered(5));
    std::this_thread::sleep_for(100ms);
  }
  server.emplace(home);
  BOOST_TEST(round_trip(player, 6).text() == before.text());
  BOOST_TEST(!server->receive(100ms));
}

BOOST_AUTO_TEST_CASE(every_size_arrives_whole_each_way) {
  const Address plain = free_address();
  start({"--plain-listen", plain.text()});
  for (const Address& to : {connect->listen, plain}) {
    const GameSocket player = new_player();
    for (const std::size_t size : {0, 1472, 1473, 8193, 65507}) {
      const ByteBuffer datagram = Choices(size).bytes(size);
      player.send(to, datagram);
      const auto there = server->receive();
      BOOST_REQUIRE(there && there->bytes == datagram);
      server->send(there->from, datagram);
      const auto back = player.receive();
      BOOST_REQUIRE(back && back->bytes == datagram);
    }
  }
}

BOOST_AUTO_TEST_CASE(out_of_descriptors_it_refuses_newcomers_and_keeps_its_players) {
  start_serve({"--idle-timeout", "4s"}, {"prlimit", "--nofile=64:64"});
  start_connect({"--plan", plan});
  std::vector<GameSocket> players;
  const auto seen = join(*this, players, 200, 500ms);
  BOOST_TEST((seen.size() > 20 && seen.size() < 64), seen.size());
  const double before = usage_of(serve->process.id()).cpu_seconds;
  std::this_thread::sleep_for(500ms);
  BOOST_TEST(usage_of(serve->process.id()).cpu_seconds - before < 0.25);
  BOOST_TEST(round_trip(players[0]).text() == seen.at(numbered(1)).text());
  BOOST_TEST(lines_in(serve->process.drain()) < 5U);
  connect.reset();
  BOOST_TEST(eventually(
      [&] { return serve->metric("drops_total{reason=\"no_socket\"") >= 200 - 64; }, 20s));
}

BOOST_AUTO_TEST_CASE(one_way_traffic_keeps_a_session_and_silence_ends_it) {
  start({"--idle-timeout", "600ms"}, {"--idle-timeout", "600ms"});
  const GameSocket player = new_player();
  const Address seen_as = round_trip(player);
  for (const bool goes_up : {true, false}) {
    for (std::size_t n = 1; n <= 20; ++n) {
      (goes_up ? player : *server).send(goes_up ? connect->listen : seen_as, numbered(n));
      BOOST_REQUIRE((goes_up ? *server : player).receive());
      std::this_thread::sleep_for(100ms);
    }
  }
  BOOST_TEST(round_trip(player).text() == seen_as.text());
  BOOST_TEST(
      eventually([&] { return serve->metric("sessions ") + connect->metric("sessions ") == 0; }));
}

BOOST_AUTO_TEST_CASE(a_player_who_moves_stays_the_same_peer_and_a_replay_moves_nothing) {
  start_serve({"--workers", "3"});
  Middlebox nat(serve_address);
  start_connect({"--plan", plan}, nat.inside.address());
  const GameSocket player = new_player();
  const Address seen_as = round_trip(player);
  for (int move = 0; move < 10; ++move) {
    nat.rebind();
    std::this_thread::sleep_for(20ms);
    BOOST_TEST(recover(player).text() == seen_as.text());
  }
  const GameSocket thief = new_player();
  for (const ByteBuffer& packet : nat.seen_going_up()) thief.send(serve_address, packet);
  BOOST_TEST(!server->receive(200ms));
  BOOST_TEST(round_trip(player).text() == seen_as.text());
  BOOST_TEST(serve->metric("sessions_moved_total") == 10);
  BOOST_TEST(serve->metric("sessions_opened_total") == 1);
}

BOOST_AUTO_TEST_CASE(junk_holds_up_no_handshake) {
  start({"--handshakes-per-second", "1"});
  const GameSocket stranger = new_player();
  for (int i = 0; i < 100; ++i) stranger.send(serve_address, hex("0102030405060708"));
  round_trip(new_player());
  BOOST_TEST(serve->metric("drops_total{reason=\"unknown_link\"") == 100);
  BOOST_TEST(serve->metric("drops_total{reason=\"handshake_rate\"") == 0);
}

BOOST_AUTO_TEST_CASE(past_the_memory_limit_the_link_that_hoards_is_ended_and_no_other) {
  start_serve({"--max-link-mib", "1"});
  Middlebox path(serve_address);
  start_connect({"--plan", plan}, path.inside.address());
  const Address hoarder = round_trip(new_player());
  start_connect({"--plan", plan});  // So nothing more is acknowledged on that link.
  const GameSocket player = new_player();
  const Address seen_as = round_trip(player);
  const ByteBuffer large = encode(game, "s: '" + std::string(20000, 'x') + "'");
  for (int i = 0; i < 100; ++i) {
    server->send(hoarder, large);
    BOOST_REQUIRE(round_trip(player) == seen_as);
  }
  BOOST_TEST(serve->metric("drops_total{reason=\"memory_limit\"") == 1);
  BOOST_TEST(serve->metric("sessions ") == 1);

  path.send_again();
  BOOST_TEST(!server->receive(300ms));
}

BOOST_AUTO_TEST_CASE(what_overflows_the_listeners_buffer_is_counted) {
  start_serve();
  const GameSocket stranger = new_player();
  serve->process.signal(SIGSTOP);
  for (int i = 0; i < 1000; ++i) stranger.send(serve_address, ByteBuffer(60000, 0xFF));
  serve->process.signal(SIGCONT);
  BOOST_TEST(eventually([&] { return serve->metric("drops_total") == 1000; }));
  BOOST_TEST(serve->metric("drops_total{reason=\"receive_overflow\"") > 0);
}

BOOST_AUTO_TEST_CASE(ten_thousand_datagrams_stay_in_order_through_several_workers) {
  start({"--workers", "4"}, {"--workers", "4"});
  const GameSocket player = new_player();
  const Address seen_as = round_trip(player);
  for (std::size_t first = 1; first <= 10000; first += 100) {
    for (std::size_t n = first; n < first + 100; ++n) player.send(connect->listen, numbered(n));
    for (std::size_t n = first; n < first + 100; ++n) {
      const auto arrival = server->receive();
      BOOST_REQUIRE(arrival && arrival->bytes == numbered(n) && arrival->from == seen_as);
    }
  }
  BOOST_TEST(connect->metric("packets_total{direction=\"to_server\"") < 10000);
}

BOOST_AUTO_TEST_CASE(two_thousand_players_from_one_address_each_get_their_own_traffic) {
  raise_descriptor_limit();
  start({"--workers", "2"});
  std::vector<GameSocket> players;
  const auto seen = join(*this, players, 2000, 5s);
  BOOST_REQUIRE_EQUAL(seen.size(), 2000U);
  for (std::size_t i = 0; i < players.size(); ++i) {
    server->send(seen.at(numbered(i + 1)), numbered(i + 5000));
    const auto back = players[i].receive();
    BOOST_REQUIRE(back && back->bytes == numbered(i + 5000));
  }
  BOOST_TEST(serve->metric("drops_total{reason=\"handshake_rate\"") +
                 serve->metric("drops_total{reason=\"address_limit\"") ==
             0);
}

BOOST_AUTO_TEST_CASE(limits_refuse_newcomers_and_count_them) {
  for (const auto& [flag, reason] : {std::pair("--max-sessions", "session_limit"),
                                     {"--max-sessions-per-address", "address_limit"},
                                     {"--handshakes-per-second", "handshake_rate"}}) {
    start({flag, "3"});
    std::vector<GameSocket> players;
    const std::size_t admitted = join(*this, players, 20, 150ms).size();
    BOOST_TEST((admitted >= 3 && admitted < 10), flag << " " << admitted);
    BOOST_TEST(serve->metric(fmt::format("drops_total{{reason=\"{}\"", reason)) >= 10);
    connect.reset();
    server = new_player();
  }
}

BOOST_AUTO_TEST_CASE(ten_thousand_sessions_come_and_go_and_leave_nothing_behind) {
  raise_descriptor_limit();
  start({"--idle-timeout", "500ms"}, {"--idle-timeout", "500ms"});
  std::vector<std::pair<Usage, Usage>> usages;
  for (int wave = 0; wave < 10; ++wave) {
    std::vector<GameSocket> players;
    BOOST_TEST(join(*this, players, 1000, 2s).size() == 1000U);
    BOOST_REQUIRE(
        eventually([&] { return serve->metric("sessions ") + connect->metric("sessions ") == 0; }));
    std::this_thread::sleep_for(50ms);
    usages.emplace_back(usage_of(serve->process.id()), usage_of(connect->process.id()));
  }
  for (const auto end : {&std::pair<Usage, Usage>::first, &std::pair<Usage, Usage>::second}) {
    BOOST_TEST((usages.back().*end).descriptors == (usages[0].*end).descriptors);
    if (!is_sanitized)
      BOOST_TEST((usages.back().*end).resident_kib < (usages[1].*end).resident_kib + 3000);
  }
}

BOOST_AUTO_TEST_CASE(junk_gets_a_few_log_lines_and_an_exact_count) {
  start();
  const GameSocket player = new_player();
  round_trip(player);
  const GameSocket stranger = new_player();
  Choices choices(1);
  for (int i = 1; i <= 100000; ++i) {
    stranger.send(serve_address, choices.bytes(choices.below(40)));
    if (i % 100 == 0) round_trip(player);
  }
  BOOST_TEST(serve->metric("drops_total") == 100000);
  BOOST_TEST(lines_in(serve->process.drain()) <= 10U);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace tightwire::test
