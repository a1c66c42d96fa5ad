#include <fmt/format.h>

#include "proxy/test/pair.hpp"
#include "tools/capture/capture_writer.hpp"

namespace tightwire::test {

BOOST_AUTO_TEST_SUITE(replay)

BOOST_AUTO_TEST_CASE(it_fails_where_the_proxies_exceed_the_plans_bounds) {
  const auto game = [](const char* rule) {
    return Game("syntax = 'proto3'; message M { repeated float x = 1; }",
                fmt::format("server_port = 7777\nto_client.message = 'M'\n{}", rule), "M");
  };
  Pair pair(game("fields.M.x.step = 1"));
  pair.start();
  const std::string server = pair.server->address().text();
  pair.server.reset();
  const std::string capture = pair.folder / "game.pcap";
  {
    CaptureWriter writer(capture);
    for (int tick = 0; tick < 20; ++tick) {
      writer.add({tick * 5ms, address_of("10.0.0.1", 7777), address_of("10.0.0.2", 50000),
                  encode(pair.game, "x: [1.25, 1.25, 1.25, 1.25, 1.25, 1.25]")});
    }
  }
  const auto replay = [&](const std::string& plan) {
    return run({program, "replay", plan, capture, "--players", "3", "--server", server, "--connect",
                pair.connect->listen.text()});
  };
  const auto [status, report] = replay(pair.plan);
  BOOST_TEST(status == 0, report);
  CHECK_HAS(report, "60 faithful");
  const auto [strict_status, strict_report] =
      replay(pair.folder.write("strict.plan", as_text(game("").plan->file)));
  BOOST_TEST(strict_status == 1, strict_report);
  CHECK_HAS(strict_report, "60 wrong");
}

BOOST_AUTO_TEST_CASE(a_player_who_comes_late_has_not_idled_out) {
  Pair pair(Game("syntax = 'proto3'; message M { uint32 n = 1; }",
                 "server_port = 7777\nto_client.message = 'M'", "M"));
  pair.start({"--idle-timeout", "500ms"}, {"--idle-timeout", "500ms"});
  const std::string server = pair.server->address().text();
  const Flags command{program,      "replay", pair.plan,   pair.folder / "game.pcap",
                      "--server",   server,   "--connect", pair.connect->listen.text(),
                      "--max-loss", "0%"};
  {
    CaptureWriter writer(pair.folder / "game.pcap");
    for (int tick = 0; tick < 40; ++tick) {
      writer.add({tick * 40ms, address_of("10.0.0.1", 7777),
                  address_of("10.0.0.2", tick < 30 ? 50000 : 50001), hex("0801")});
    }
  }
  CHECK_HAS(run(command).second, "--server: cannot listen on " + server);
  pair.server.reset();
  CHECK_HAS(run(command).second, "40 faithful");
}

BOOST_AUTO_TEST_CASE(a_burst_is_not_taken_for_damage) {
  Pair pair(Game("syntax = 'proto3'; message M { uint32 n = 1; }",
                 "server_port = 7777\nto_client.message = 'M'", "M"));
  pair.start();
  const std::string server = pair.server->address().text();
  pair.server.reset();
  {
    CaptureWriter writer(pair.folder / "game.pcap");
    for (std::size_t n = 1; n <= 1500; ++n)
      writer.add(
          {{}, address_of("10.0.0.1", 7777), address_of("10.0.0.2", 50000), pair.numbered(n)});
  }
  CHECK_HAS(run({program, "replay", pair.plan, pair.folder / "game.pcap", "--server", server,
                 "--connect", pair.connect->listen.text()})
                .second,
            " 0 wrong");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace tightwire::test
