// Starting, reloading, restarting and watching the real program.

#include "proxy/test/pair.hpp"

namespace tightwire::test {
namespace {

bool logs(RunningProxy& proxy, const std::string& text) {
  return eventually([&] { return proxy.process.drain().find(text) != std::string::npos; });
}

/// The mean size of the packets that carry the next few datagrams up.
double packet_size(const Pair& pair, const GameSocket& player) {
  const auto bytes = [&] {
    return pair.serve->metric("packet_bytes_total{direction=\"to_server\"");
  };
  const double before = bytes();
  for (std::size_t n = 1; n <= 20; ++n) pair.round_trip(player, n);
  return (bytes() - before) / 20;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(operations, Pair)

BOOST_AUTO_TEST_CASE(bad_input_stops_the_start_with_status_2_and_the_cause) {
  const Flags usual{"--listen", serve_address.text(), "--upstream", "127.0.0.1:9"};
  const std::string config = folder.write("bad.toml", "workers = 2\nidle_timout = '5s'\n");
  const std::string listener = "[[listener]]\nplain_listen = ':1'\nupstream = '127.0.0.1:2'\n";
  const std::string two_listeners = listener + listener;
  for (const auto& [flags, cause] : std::vector<std::pair<Flags, std::string>>{
           {usual, "--plan is missing"},
           {usual + Flags{"--plan", config}, "bad.toml: it is"},
           {usual + Flags{"--plan", folder / "gone"}, "No such file"},
           {usual + Flags{"--plan", plan, "--workers", "0"}, "from 1 to 256"},
           {usual + Flags{"--plan", plan, "--idle-timeout", "5"}, "with its unit"},
           {usual + Flags{"--plan", plan, "--config", config},
            R"(bad.toml:2:1: there is no key "idle_timout" here; did you mean "idle_timeout"?)"},
           {usual + Flags{"--plan", plan, "--fast"}, "--fast"},
           {{"--plan", plan, "--listen", "7778", "--upstream", "127.0.0.1:9"}, "HOST:PORT"},
           {{"--plan", plan, "--listen", serve_address.text(), "--upstream", serve_address.text()},
            "is both"},
           {{"--plain-listen", fmt::format(":{}", serve_address.port), "--upstream",
             serve_address.text()},
            "is both"},
           {{"--config", folder.write("two.toml", two_listeners), "--upstream", "127.0.0.1:9"},
            "--upstream: each [[listener]] has its own"}}) {
    const auto [status, output] =
        run(Flags{program, "serve", "--state-dir", folder / "state"} + flags);
    BOOST_TEST(status == 2);
    CHECK_HAS(output, cause);
  }
}

BOOST_AUTO_TEST_CASE(a_second_instance_on_the_same_port_fails_and_takes_no_flow) {
  start({"--workers", "2"});
  const GameSocket player = new_player();
  const Address seen_as = round_trip(player);
  const Flags second{program,      "serve",       "--plan",      plan,
                     "--upstream", "127.0.0.1:9", "--state-dir", folder / "serve"};
  for (const Flags& flags :
       {Flags{"--listen", serve_address.text()},
        Flags{"--listen", serve_address.text(), "--workers", "2"},
        Flags{"--listen", free_address().text(), "--admin", serve->admin.text()}}) {
    const auto [status, output] = run(second + flags);
    BOOST_TEST(status == 2);
    CHECK_HAS(output, "Address already in use");
  }
  BOOST_TEST(round_trip(player).text() == seen_as.text());
}

BOOST_AUTO_TEST_CASE(a_reload_leaves_no_gap_and_refuses_a_broken_plan) {
  start();
  const GameSocket player = new_player();
  const Address seen_as = round_trip(player);
  const Game next = numbered_game("x = { step = 1 }");
  for (std::size_t n = 1; n <= 300; ++n) {
    if (n % 100 == 0) {
      folder.write("game.plan", n == 200 ? "broken" : as_text(next.plan->file));
      serve->process.signal(SIGHUP);
    }
    BOOST_REQUIRE(round_trip(player, n) == seen_as);
    if (n == 250)
      BOOST_TEST((logs(*serve, "reload refused") && serve->metric("last_reload_failed") == 1));
  }
  BOOST_TEST(eventually([&] { return serve->metric("last_reload_failed") == 0; }));
  BOOST_TEST(serve->metric(fmt::format("plan_info{{id=\"{:016x}", next.plan->id)) == 1);

  start_connect({"--plan", plan, "--no-fetch"});
  const GameSocket newcomer = new_player();
  newcomer.send(connect->listen, encode(next, "x: 1.25"));
  CHECK_SAME(server->receive().value().bytes, encode(next, "x: 1"));
}

BOOST_AUTO_TEST_CASE(a_reload_takes_the_config_file_again) {
  start({"--config", folder.write("serve.toml", "max_sessions = 5")});
  const GameSocket player = new_player();
  const Address seen_as = round_trip(player);
  folder.write("serve.toml", "max_sessions = 7");
  serve->process.signal(SIGHUP);
  BOOST_TEST(eventually([&] { return serve->metric("sessions_limit") == 7; }));
  BOOST_TEST(round_trip(player).text() == seen_as.text());
}

BOOST_AUTO_TEST_CASE(a_flag_wins_over_the_only_listeners_own_upstream) {
  const Address plain = free_address();
  const std::string config =
      folder.write("serve.toml", fmt::format("[[listener]]\nplain_listen = '{}'\nupstream = '{}'",
                                             plain.text(), free_address().text()));
  ChildProcess proxy({program, "serve", "--config", config, "--state-dir", folder / "state",
                      "--upstream", server->address().text()},
                     {true});
  await_listener(proxy, plain.port);
  round_trip(new_player(), plain);
}

BOOST_AUTO_TEST_CASE(each_link_agrees_on_one_of_several_plans) {
  const std::string old_plan =
      folder.write("old.plan", as_text(numbered_game("x = { step = 1 }").plan->file));
  start_serve({"--plan", old_plan});
  start_connect({"--plan", old_plan, "--no-fetch"});
  BOOST_TEST(packet_size(*this, new_player()) < 20);
  BOOST_TEST(serve->metric("raw_links_total") == 0);
}

BOOST_AUTO_TEST_CASE(ends_with_no_plan_in_common_carry_raw_datagrams_and_both_say_why) {
  start_serve();
  start_connect({"--no-fetch"});
  BOOST_TEST(packet_size(*this, new_player()) > 36);
  BOOST_TEST(logs(*serve, "no plan"));
  BOOST_TEST(logs(*connect, "no plan in common"));
}

BOOST_AUTO_TEST_CASE(an_upstream_that_is_not_there_is_named_in_the_log) {
  const Address nobody = free_address();
  start({"--upstream", nobody.text()});
  new_player().send(connect->listen, numbered(1));
  BOOST_TEST(logs(*serve, "nothing listens at the upstream " + nobody.text()));
  start_connect({}, server->address());
  new_player().send(connect->listen, numbered(1));
  BOOST_TEST(logs(*connect, "no answer from the upstream"));
}

BOOST_AUTO_TEST_CASE(connect_fetches_the_plan_switches_with_no_gap_and_keeps_it) {
  start_serve();
  start_connect();
  const GameSocket player = new_player();
  const Address seen_as = round_trip(player);
  for (std::size_t n = 1; n <= 300; ++n) BOOST_REQUIRE(round_trip(player, n) == seen_as);
  BOOST_TEST(logs(*connect, "fetched plan"));
  BOOST_TEST(connect->process.drain().find("raw datagrams") == std::string::npos);
  BOOST_TEST(eventually([&] { return packet_size(*this, player) < 10; }));
  start_connect();
  round_trip(new_player());
  BOOST_TEST(connect->metric("raw_links_total") == 0);
}

BOOST_AUTO_TEST_CASE(after_a_crash_or_an_upgrade_each_player_has_its_port_again) {
  const Address plain = free_address();
  start({"--plain-listen", plain.text()});
  const std::array players{new_player(), new_player(), new_player()};
  const std::array before{round_trip(players[0]), round_trip(players[1]),
                          round_trip(players[2], plain)};
  for (const int signal : {SIGKILL, SIGTERM}) {
    serve->process.signal(signal);
    BOOST_REQUIRE(serve->process.wait(after(15s)));
    start_serve({"--plain-listen", plain.text(), "--workers", "2"});
    BOOST_TEST(std::ranges::count(before, round_trip(new_player())) == 0);
    BOOST_TEST(recover(players[1]).text() == before[1].text());
    BOOST_TEST(recover(players[0]).text() == before[0].text());
    BOOST_TEST(round_trip(players[2], plain).text() == before[2].text());
  }
}

BOOST_AUTO_TEST_CASE(sigterm_drains_up_to_a_deadline_and_sigint_stops_at_once) {
  start({"--drain-timeout", "2s"});
  const GameSocket player = new_player();
  round_trip(player);
  BOOST_TEST(serve->get("/readyz").first == 200);
  serve->process.signal(SIGTERM);
  BOOST_TEST(logs(*serve, "draining"));
  BOOST_TEST(serve->get("/readyz").first == 503);
  BOOST_TEST(serve->get("/healthz").first == 200);
  new_player().send(connect->listen, numbered(99));
  for (int i = 0; i < 20; ++i) {
    round_trip(player);
    std::this_thread::sleep_for(50ms);
  }
  BOOST_TEST(eventually(
      [&] { return player.send(connect->listen, numbered(1)), serve->process.wait({}) == 0; }));
  connect->process.signal(SIGINT);
  BOOST_TEST((connect->process.wait(after(5s)) == 0));
}

BOOST_AUTO_TEST_CASE(one_config_file_gives_several_listeners_and_flags_and_variables_win) {
  const GameSocket other_server = new_player();
  const Address other = free_address();
  const std::string config =
      folder.write("serve.toml", fmt::format(R"(plan = "game.plan"
max_sessions = 5
workers = 999
log_format = "text"
[[listener]]
plain_listen = "{}"
upstream = "{}"
)",
                                             other.text(), other_server.address().text()));
  start_serve({"--config", config, "--workers", "1"},
              {"env", "TIGHTWIRE_LOG_FORMAT=json", "TIGHTWIRE_WORKERS=888"});
  start_connect({"--plan", plan});
  round_trip(new_player());
  new_player().send(other, numbered(1));
  BOOST_TEST(other_server.receive().has_value());
  BOOST_TEST(serve->metric("sessions_limit") == 5);
  CHECK_HAS(serve->process.drain(), R"("level":"info","message":"carrying )");
}

BOOST_AUTO_TEST_CASE(metrics_name_the_field_that_escapes) {
  Pair pair(numbered_game("x = { min = 0, max = 1, step = 0.1 }"));
  pair.start();
  const GameSocket player = new_player();
  player.send(pair.connect->listen,
              encode(pair.game, R"(x: 5.5 s: "long enough to be worth coding, more or less")"));
  BOOST_REQUIRE(pair.server->receive());
  for (int i = 0; i < 10; ++i) {
    pair.round_trip(player);
    player.send(pair.connect->listen, pair.numbered(1) + hex("1d 0000b040"));
    BOOST_REQUIRE(pair.server->receive());
  }
  BOOST_TEST(pair.serve->metric("escapes_total{field=\"M.x\"") >= 10);
  BOOST_TEST(pair.serve->metric("datagrams_total{direction=\"to_server\"") == 21);
  BOOST_TEST(pair.serve->metric("round_trips_total") > 0);
  BOOST_TEST(pair.serve->get("/other").first == 404);
}

BOOST_AUTO_TEST_CASE(a_proxy_protocol_header_gives_the_players_address) {
  const Address plain = free_address();
  start_serve({"--proxy-protocol", "--plain-listen", plain.text()});
  const GameSocket player = new_player("127.0.0.9");
  player.send(plain, hex("abcd"));
  const auto arrival = server->receive();
  BOOST_REQUIRE(arrival);
  CHECK_SAME(
      arrival->bytes,
      hex(fmt::format("0d0a0d0a000d0a515549540a 21 12 000c 7f000009 7f000001 {:04x} {:04x} abcd",
                      player.address().port, plain.port)));
}

BOOST_AUTO_TEST_CASE(behind_nginx_the_players_of_a_dead_proxy_flow_through_the_other) {
  start_serve();
  std::optional<RunningProxy> second(
      std::in_place,
      Flags{program, "serve", "--plan", plan, "--upstream", server->address().text()},
      free_address(), folder / "second");
  const Address balancer = free_address();
  std::string config = blocks_in("docs/operating.md", "nginx").at(0);
  for (const auto& [from, to] : {std::pair("192.0.2.11:7778", serve_address),
                                 {"192.0.2.12:7778", second->listen},
                                 {"192.0.2.1:7778", balancer}}) {
    config.replace(config.find(from), std::strlen(from), to.text());
  }
  ChildProcess nginx(
      {"/usr/sbin/nginx", "-e", "stderr", "-p", folder / "", "-c",
       folder.write("nginx.conf", config), "-g", "daemon off; master_process off; pid nginx.pid;"},
      {true});
  await_listener(nginx, balancer.port);
  start_connect({"--plan", plan}, balancer);
  std::vector<GameSocket> players;
  while (serve->metric("sessions ") < 3 || second->metric("sessions ") < 3)
    round_trip(players.emplace_back(new_player()));

  serve.reset();
  std::vector<bool> is_back(players.size());
  const auto all_are_back = [&] {
    for (std::size_t i = 0; i < players.size(); ++i)
      players[i].send(connect->listen, numbered(i + 1));
    while (const auto arrival = server->receive(20ms)) is_back.at(arrival->bytes.at(1) - 1U) = true;
    return std::count(is_back.begin(), is_back.end(), false) == 0;
  };
  BOOST_TEST(eventually(all_are_back, 2s));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace tightwire::test
