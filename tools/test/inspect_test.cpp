#include <fmt/format.h>

#include <regex>
#include <sstream>

#include "codec/test/rig.hpp"
#include "tools/capture/capture_writer.hpp"
#include "tools/inspect/plan_report.hpp"
#include "tools/inspect/wire_report.hpp"

namespace tightwire::test {
namespace {

Game walking_game(const std::string& rules) {
  return game_of(
      "message E { sint32 n = 1; } "
      "message M { float x = 1; float y = 2; string name = 3; repeated E all = 4; }",
      rules);
}

/// Records the wire of a link that `play` uses, from the packet `first` on, and decodes it.
std::string report_of(const Game& game, const Game& given, std::size_t first, auto play) {
  const TemporaryFolder folder;
  {
    CaptureWriter capture(folder / "wire.pcap");
    Workspace work;
    Simulation link({game.plan}, {game.plan}, work);
    const std::array ends{Address{Address::mapped({1}), 7778},
                          Address{Address::mapped({2}), 50000}};
    std::size_t count = 0;
    link.on_packet = [&](Direction direction, Bytes packet) {
      const auto to = static_cast<std::size_t>(direction);
      if (count++ >= first) capture.add({link.now(), ends[1 - to], ends[to], packet});
      return true;
    };
    link.open();
    play(link);
  }
  std::ostringstream text;
  report_wire(given.plan, folder / "wire.pcap", text);
  return text.str();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(inspecting)

BOOST_AUTO_TEST_CASE(it_shows_held_strings_and_changed_rules) {
  const Game first = walking_game("name = { dictionary = [\"Alice\"] }");
  const Game second = walking_game("x = { max_error = 0.25 }");
  CHECK_HAS(describe_plan(*first.plan), "\"Alice\"");
  CHECK_HAS(compare_plans(*first.plan, *first.plan), "The plans are the same");
  const std::string changes = compare_plans(*first.plan, *second.plan);
  CHECK_HAS(changes, "error 0.25");
  BOOST_TEST(changes.find("M.y") == std::string::npos);
}

BOOST_AUTO_TEST_CASE(the_wire_is_decoded_with_each_fields_value_and_bits) {
  const Game game = walking_game("x = { min = 0, max = 255, step = 1 }");
  const auto play = [&](Simulation& link) {
    for (int tick = 1; tick <= 30; ++tick) {
      link.send(Direction::to_client,
                encode(game, fmt::format(
                                 R"(x: {}.2 y: 0.1 name: "a\033b" all {{ n: -1 }} all {{ n: 7 }})",
                                 tick)));
      link.advance(50ms);
      if (tick != 15) continue;
      link.restart(Direction::to_server);
      link.open();
    }
    link.send(Direction::to_server, hex("c0ffee"));
  };
  const std::string text = report_of(game, game, 0, play);
  for (const char* line : {" 8.0  M.x = 1\n", R"(M.name = "a\x1bb")", "E.n = -1, 7\n", "M.x = 30\n",
                           "(raw datagram) = c0ffee\n"})
    CHECK_HAS(text, line);
  // A float costs about its 32 bits at first sight, and next to nothing once it has a baseline.
  for (const char* line : {R"( 3[23]\.\d  M.y = 0.1)", R"( 0\.\d  M.y = 0.1)"})
    BOOST_TEST(std::regex_search(text, std::regex(line)), line);

  CHECK_HAS(report_of(game, walking_game(""), 0, play),
            fmt::format("it needs plan {:016x}", game.plan->id));
  BOOST_CHECK_THROW(report_of(game, game, 2, [](Simulation& /*link*/) {}), InputError);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace tightwire::test
