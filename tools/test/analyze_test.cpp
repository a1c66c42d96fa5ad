#include <fmt/format.h>

#include "codec/test/rig.hpp"
#include "tools/analyze/report.hpp"
#include "tools/capture/capture_writer.hpp"
#include "tools/cli/commands.hpp"

namespace tightwire::test {
namespace {

Game walking_game(const std::string& rules = "x = { max_error = 0.05, min = 0, max = 100 }") {
  return {"syntax = \"proto3\"; message M { float x = 1; float y = 2; string name = 3; }",
          "server_port = 7777\nto_client.message = \"M\"\n[fields.M]\n" + rules, "M"};
}

/// 300 datagrams of 33 bytes. Ten have an `x` out of range.
std::vector<ByteBuffer> walk(const Game& game) {
  std::vector<ByteBuffer> datagrams;
  for (int tick = 0; tick < 300; ++tick) {
    datagrams.push_back(encode(
        game, "x: " + std::to_string(tick % 30 == 7 ? 500 : 1 + tick * .173) + " y: " +
                  std::to_string(1 + tick * tick * .0137) + " name: 'aaaaaaaaaaaaaaaaaaaaa'"));
  }
  return datagrams;
}

/// Sends the datagrams to one client at 20 Hz.
Analysis analysis_of(const Game& game, const std::vector<ByteBuffer>& datagrams,
                     const std::string& name = "game.pcap", Analysis::Conditions conditions = {}) {
  const TemporaryFolder folder;
  {
    CaptureWriter capture(folder / name);
    const Address server{Address::mapped({htonl(0x0A000001)}), 7777};
    const Address client{Address::mapped({htonl(0x0A000002)}), 50000};
    Time time = 1000s;
    for (const ByteBuffer& datagram : datagrams)
      capture.add({time += 50ms, server, client, datagram});
  }
  return analyze(game.plan, folder / name, conditions);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(analyzing)

BOOST_AUTO_TEST_CASE(bytes_errors_and_escapes_are_those_of_the_capture) {
  const Game game = walking_game();
  const Analysis analysis = analysis_of(game, walk(game));
  const Traffic total = analysis.total();
  BOOST_TEST(total.raw.bytes == 300 * 33);
  BOOST_TEST(total.wire.bytes < total.raw.bytes / 2);
  BOOST_TEST(analysis.kbit_per_second(total.raw) == 9.79, boost::test_tools::tolerance(0.001));
  BOOST_TEST(analysis.opaque_bytes == 0);

  const auto x = std::ranges::find(analysis.fields, "M.x", &FieldCost::name);
  BOOST_REQUIRE(x != analysis.fields.end() && x->error);
  BOOST_TEST(x->escapes == 10U);
  BOOST_TEST(x->error->worst > 0.045);
  BOOST_TEST(x->error->worst <= 0.05);

  const Advice advice = advise(*game.plan, analysis);
  CHECK_HAS(advice.suggestions.at(0).text, "Give M.y a max_error");
  CHECK_HAS(json_report(analysis, advice), "\"raw_bytes\": 33.0,");
  CHECK_HAS(text_report(analysis, advice), "The plan is untrained");
}

BOOST_AUTO_TEST_CASE(only_a_one_way_game_pays_for_packets_that_acknowledge) {
  const Game game = walking_game();
  const auto packets_back = [&](bool is_one_way) {
    return analysis_of(game, walk(game), "game.pcap", {.is_one_way = is_one_way})
        .going(Direction::to_server)
        .wire.packets;
  };
  BOOST_TEST(packets_back(false) < 10);
  BOOST_TEST(packets_back(true) > 50);
}

BOOST_AUTO_TEST_CASE(noise_is_called_encrypted) {
  const Game game = walking_game();
  Choices choices(1);
  std::vector<ByteBuffer> noise(200);
  for (ByteBuffer& datagram : noise) datagram = choices.bytes(200);
  const Analysis analysis = analysis_of(game, noise);
  BOOST_TEST(analysis.random_bytes > 0.9 * 200 * 200);
  BOOST_TEST(analysis.opaque_bytes > 0.9 * 200 * 200);
  CHECK_HAS(advise(*game.plan, analysis).warnings.at(0), "looks encrypted");
}

BOOST_AUTO_TEST_CASE(hostile_names_stay_text_in_the_page) {
  const Game game = walking_game();
  Analysis analysis = analysis_of(game, walk(game), "<script>.pcap");
  for (FieldCost& field : analysis.fields) field.name += "\"><img src=x>";
  const std::string page = html_report(analysis, advise(*game.plan, analysis));
  CHECK_HAS(page, "&#60;script&#62;.pcap");
  CHECK_HAS(page, "title=\"M.x&#34;&#62;&#60;img src=x&#62;");
  BOOST_TEST(page.find("<script") == std::string::npos);
  BOOST_TEST(page.find("<img") == std::string::npos);
}

BOOST_AUTO_TEST_CASE(loss_that_is_no_share_is_refused) {
  for (const char* loss : {"5", "100%", "-1%", "5 percent", ""}) {
    AnalyzeCommand command;
    command.loss = loss;
    BOOST_CHECK_EXCEPTION((void)command.run(), InputError, [](const InputError& error) {
      return std::string_view(error.what()).starts_with("--loss");
    });
  }
}

BOOST_AUTO_TEST_CASE(matches_joined_out_of_order_cost_the_same) {
  const Game game = walking_game();
  const TemporaryFolder folder;
  const auto analysis_from = [&](std::initializer_list<Time> starts) {
    std::optional<CaptureWriter> capture(folder / "both.pcap");
    std::uint32_t port = 50000;
    for (Time time : starts) {
      ++port;
      for (const ByteBuffer& datagram : walk(game))
        capture->add(
            {time += 50ms, {Address::mapped({1}), 7777}, {Address::mapped({2}), port}, datagram});
    }
    capture.reset();
    return analyze(game.plan, folder / "both.pcap", {});
  };
  const Analysis in_order = analysis_from({1000s, 2000s});
  const Analysis swapped = analysis_from({2000s, 1000s});
  BOOST_TEST(swapped.total().wire.bytes == in_order.total().wire.bytes);
  BOOST_TEST(swapped.player_seconds == in_order.player_seconds);
}

BOOST_AUTO_TEST_CASE(one_suggestion_stands_for_a_quaternions_parts) {
  const Game game(
      "syntax = 'proto3'; message Q { float x = 1; float y = 2; float z = 3; float w = 4; } "
      "message M { Q turn = 1; }",
      "server_port = 7777\nto_client.message = 'M'", "M");
  std::vector<ByteBuffer> datagrams;
  for (int tick = 1; tick <= 50; ++tick)
    datagrams.push_back(
        encode(game, fmt::format("turn {{ x: {0} y: {0} z: {0} w: {0} }}", 1.0 / tick)));
  const Advice advice = advise(*game.plan, analysis_of(game, datagrams));
  BOOST_REQUIRE_EQUAL(advice.suggestions.size(), 1U);
  CHECK_HAS(advice.suggestions[0].text, "M.turn a max_angle");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace tightwire::test
