#include <fmt/format.h>

#include <cmath>

#include "codec/bits/varint.hpp"
#include "codec/simulate/random_traffic.hpp"
#include "codec/test/rig.hpp"

namespace tightwire::test {
namespace {

using Maker = std::function<std::string(int tick, Choices&)>;

std::vector<ByteBuffer> traffic_of(const Game& game, const Maker& make, std::uint64_t seed,
                                   int count = 600) {
  Choices choices(seed);
  std::vector<ByteBuffer> datagrams;
  for (int tick = 0; tick < count; ++tick)
    datagrams.push_back(encode(game, make(tick + 1000 * static_cast<int>(seed), choices)));
  return datagrams;
}

/// The mean bits for the fields whose names start so, at 30 Hz with a round trip of 100 ms.
double mean_bits(const Game& game, const std::vector<ByteBuffer>& datagrams,
                 const std::string& prefix) {
  Workspace work;
  Simulation link({game.plan}, {game.plan}, work);
  link.open();
  BitTally tally(*game.plan);
  work.transcoder.observe_coding(&tally);
  for (const ByteBuffer& datagram : datagrams) {
    link.send(Direction::to_client, datagram);
    link.send(Direction::to_server, Bytes());
    link.advance(33ms);
  }
  double bits = 0;
  for (const auto& [name, sum] : tally.by_field()) bits += name.starts_with(prefix) ? sum : 0;
  return bits / static_cast<double>(datagrams.size());
}

/// Training on one match must take a field below `most` bits in another, from over twice that.
void check_learns(const std::string& declarations, const std::string& rules,
                  const std::string& field, double most, const Maker& make) {
  Game game = game_of(declarations, rules);
  const std::vector<ByteBuffer> other = traffic_of(game, make, 2);
  BOOST_TEST(mean_bits(game, other, field) > 2 * most);
  game.train(traffic_of(game, make, 1));
  BOOST_TEST(mean_bits(game, other, field) < most);
}

bool contains(Bytes whole, Bytes part) { return !std::ranges::search(whole, part).empty(); }

}  // namespace

BOOST_AUTO_TEST_SUITE(training)

BOOST_AUTO_TEST_CASE(it_finds_a_copy_and_a_constant_offset) {
  check_learns("message M { uint32 a = 1; uint32 b = 2; uint32 c = 3; }", "", "M.", 23,
               [](int, Choices& choices) {
                 const std::size_t a = 1 + choices.below(1 << 20);
                 return fmt::format("a: {} b: {} c: {}", a, a, a + 777);
               });
}

BOOST_AUTO_TEST_CASE(it_finds_a_position_from_its_velocity_over_uneven_gaps) {
  check_learns("message M { uint32 time = 1; float x = 2; float v = 3; }",
               "x = { step = 0.01 }\nv = { step = 0.01 }", "M.x", 4,
               [time = 0.0](int, Choices& choices) mutable {
                 time += static_cast<double>(10 + choices.below(40));
                 return fmt::format("time: {} x: {} v: {}", time, 900 * std::sin(time / 3000),
                                    300 * std::cos(time / 3000));
               });
}

BOOST_AUTO_TEST_CASE(it_finds_the_grid_of_a_lossless_float) {
  for (const double step : {0.01, 1.0 / 32, 1.0 / 127}) {
    check_learns("message M { float x = 1; }", "", "M.x", 7.5,
                 [step, steps = 0](int, Choices& choices) mutable {
                   steps += static_cast<int>(choices.below(21)) - 10;
                   return fmt::format("x: {}", steps * step);
                 });
  }
}

BOOST_AUTO_TEST_CASE(it_finds_recurring_values) {
  check_learns("message M { float x = 1; }", "", "M.x", 3, [](int, Choices& choices) {
    return fmt::format("x: {}", choices.among({0.7071, -0.7071, 0.3333}));
  });
}

BOOST_AUTO_TEST_CASE(it_finds_the_key_of_a_list_and_of_a_stream) {
  const auto element = [](std::size_t id, int tick) {
    return fmt::format("id: {} v: {}", id, Choices(id).below(1 << 28) + tick);
  };
  check_learns("message E { uint32 v = 1; uint32 id = 2; } message M { repeated E all = 1; }", "",
               "E.v", 20, [&](int tick, Choices& choices) {
                 std::string text;
                 for (std::size_t i = 0, first = choices.below(8); i < 8; ++i)
                   text += "all { " + element(1 + (first + i) % 8, tick) + " }";
                 return text;
               });
  check_learns("message M { uint32 v = 1; uint32 id = 2; }", "", "M.v", 6,
               [&](int tick, Choices& choices) { return element(1 + choices.below(6), tick); });
}

BOOST_AUTO_TEST_CASE(no_password_or_token_enters_a_plan_unless_the_profile_allows) {
  const std::string declarations =
      "message M { string password = 1; uint64 token = 2; fixed32 pin = 3; uint32 code = 4; }";
  const std::uint64_t token = 0x5EC2E7AB1234C0DE;
  const Maker make = [&](int, Choices& choices) {
    const auto sometimes = [&](std::uint64_t secret, std::size_t size) {
      return choices.one_in(2) ? secret : choices.bits(size);
    };
    const std::array values{sometimes(token, 8), sometimes(token >> 32, 4),
                            sometimes(token & 0xFFFFFFFF, 4)};
    return fmt::format(R"(password: "{}" token: {} pin: {} code: {})",
                       choices.among({"hunter2!", ""}), values[0], values[1], values[2]);
  };
  const auto secrets_in = [&](const std::string& rules) {
    Game game = game_of(declarations, rules);
    game.train(traffic_of(game, make, 1));
    int found = contains(game.plan->file, as_bytes("hunter2!")) ? 1 : 0;
    for (const std::uint64_t part : {token >> 32, token & 0xFFFFFFFF}) {
      std::array<std::uint8_t, max_varint_size> bytes{};
      found += contains(game.plan->file, {bytes.data(), write_varint(bytes.data(), part)}) ? 1 : 0;
      found +=
          contains(game.plan->file, {bytes.data(), store_little(bytes.data(), part, 4)}) ? 1 : 0;
    }
    return found;
  };
  BOOST_TEST(secrets_in("") == 0);
  BOOST_TEST(secrets_in("password = { dictionary = true }\ntoken = { dictionary = true }") == 3);
}

BOOST_AUTO_TEST_CASE(no_outer_rule_undoes_a_refusal_of_a_dictionary) {
  const auto holds_secret = [](const std::string& rules) {
    Game game = game_of(
        "message P { string name = 1; float x = 2; } message W { P me = 1; } message M { W w = 1; "
        "}",
        rules + "\n[fields.P]\nname.dictionary = true");
    game.train(traffic_of(
        game,
        [](int, Choices& choices) {
          return fmt::format("w {{ me {{ name: '{}' }} }}", choices.among({"hunter2!", ""}));
        },
        1));
    return contains(game.plan->file, as_bytes("hunter2!"));
  };
  BOOST_TEST(holds_secret(""));
  for (const std::string outer :
       {"", "w.max_error = 1", "w.me.x.step = 1", "w.me.name.max_length = 9"})
    BOOST_TEST(!holds_secret(outer + "\n[fields.W]\nme.name.dictionary = false"), outer);
}

BOOST_AUTO_TEST_CASE(no_weight_is_fitted_to_a_secret_that_comes_and_goes_with_a_flag) {
  Game game =
      game_of("message M { uint32 kind = 1; uint32 pin = 2; uint32 z = 3; }", "z.stream = true");
  const auto weights_with = [&](int pin, int idle) {
    game.train(traffic_of(
        game,
        [&](int, Choices& choices) {
          return choices.one_in(2) ? fmt::format("kind: 1 pin: {} z: 1", pin)
                                   : fmt::format("pin: {} z: 1", idle);
        },
        1, 1500));
    std::vector<double> weights;
    for (const Lane& lane : game.plan->nodes.back().lanes) {
      const LaneModel& model = lane.model;
      weights.insert(weights.end(),
                     {model.sibling_change, model.sibling_trend, model.sibling_rate});
      weights.insert(weights.end(), std::begin(model.trend), std::end(model.trend));
    }
    return weights;
  };
  for (const int idle : {0, 100000})
    BOOST_TEST(weights_with(837465, idle) == weights_with(837001, idle),
               boost::test_tools::per_element());
}

BOOST_AUTO_TEST_CASE(a_short_or_unlike_capture_does_little_harm) {
  const std::string declarations = "message M { float x = 1; float y = 2; uint32 n = 3; }";
  const std::string rules =
      "x = { step = 0.01, min = -300, max = 300 }\ny = { step = 0.01, min = -300, max = 300 }\nn = "
      "{ max = 65535 }";
  const Maker lively = [](int tick, Choices& choices) {
    return fmt::format("x: {} y: {} n: {}", 200 * std::sin(tick / 30.0), choices.below(300), tick);
  };
  const Maker idle = [](int tick, Choices& choices) {
    return fmt::format("x: 1 y: {} n: {}", 0.01 * static_cast<double>(choices.below(2)), tick);
  };
  Game game = game_of(declarations, rules);
  const std::vector<ByteBuffer> match = traffic_of(game, lively, 2);
  const double untrained = mean_bits(game, match, "M");
  for (const int count : {1, 10, 60}) {
    game.train(traffic_of(game, lively, 1, count));
    BOOST_TEST(mean_bits(game, match, "M") <= untrained * 1.02);
  }
  game.train(traffic_of(game, idle, 1));
  BOOST_TEST(mean_bits(game, match, "M") <= untrained * 1.02);
  BOOST_TEST(mean_bits(game, match, "M") < 3 * 16);
}

BOOST_AUTO_TEST_CASE(the_same_inputs_give_the_same_plan) {
  for (std::uint64_t seed = 1; seed <= 10; ++seed) {
    const auto trained = [&] {
      Choices choices(seed);
      Game game = random_game(choices, {.is_lossy = true});
      game.train(RandomTraffic(game, choices, false).next(300));
      return game.plan->file;
    };
    BOOST_TEST((trained() == trained()));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace tightwire::test
