#include "codec/simulate/random_layout.hpp"
#include "codec/simulate/random_rules.hpp"
#include "codec/simulate/random_traffic.hpp"
#include "codec/test/rig.hpp"

namespace tightwire::test {
namespace {

/// How many seeds to try: `count`, unless the environment asks for a longer search.
std::uint64_t rounds(std::uint64_t count) {
  const char* const more = std::getenv("TIGHTWIRE_TEST_ROUNDS");  // NOLINT(concurrency-mt-unsafe)
  return count * (more != nullptr ? std::stoul(more) : 1);
}

/// Runs `check(game, choices, workspace)` on many seeded games, every fourth of them trained.
void for_games(GameKind kind, std::uint64_t count, auto check) {
  Workspace work;
  for (std::uint64_t seed = 1; seed <= rounds(count); ++seed) {
    Choices choices(seed);
    Game game = random_game(choices, kind);
    try {
      if (seed % 4 == 0) check_training(game, choices, 200);
      check(game, choices, work);
    } catch (const BrokenPromise& broken) {
      BOOST_ERROR("seed " << seed << ": " << broken.what() << "\n"
                          << game.proto_text << game.profile_text);
    }
  }
  BOOST_TEST(work.counters.round_trips > count);
}

void check_lossless(const Game& game, Choices& choices, Workspace& work) {
  std::vector<ByteBuffer> datagrams = RandomTraffic(game, choices, choices.one_in(2)).next(50);
  for (ByteBuffer& datagram : datagrams) {
    if (!datagram.empty() && choices.one_in(8))
      datagram[choices.below(datagram.size())] ^= static_cast<std::uint8_t>(1 << choices.below(8));
    if (choices.one_in(16)) datagram.resize(choices.below(2 * datagram.size() + 1));
    if (choices.one_in(50)) datagram = choices.bytes(choices.below(4000));
  }
  check_round_trips(game.plan, Direction::to_client, datagrams, exact_judge(), work);
}

void check_lossy(const Game& game, Choices& choices, Workspace& work) {
  check_round_trips(game.plan, Direction::to_server,
                    RandomTraffic(game, choices, choices.one_in(2)).next(40), bounded_judge(game),
                    work);
}

}  // namespace

BOOST_AUTO_TEST_SUITE(properties)

BOOST_AUTO_TEST_CASE(lossless_plans_keep_every_byte) { for_games({}, 200, check_lossless); }
BOOST_AUTO_TEST_CASE(lossless_framings_keep_every_byte) {
  for_games({.is_framed = true}, 150, check_lossless);
}
BOOST_AUTO_TEST_CASE(parts_in_any_order_are_refused_or_keep_every_byte) {
  Workspace work;
  std::size_t sent = 0;
  for (std::uint64_t seed = 1; seed <= 1000; ++seed) {
    Choices choices(seed);
    const RandomLayout layout(choices);
    std::vector<ByteBuffer> datagrams(20);
    for (ByteBuffer& datagram : datagrams) datagram = layout.datagram(choices);
    try {
      check_round_trips(layout.compile().plan, Direction::to_client, datagrams, exact_judge(),
                        work);
      sent += datagrams.size();
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): refused cleanly.
    } catch (const BrokenPromise& broken) {
      BOOST_FAIL("seed " << seed << ": " << broken.what() << "\n" << layout.compile().profile_text);
    }
  }
  BOOST_TEST(sent - work.counters.raw_sent / 2 > 3000U);  // Each crosses alone and in a batch.
}
BOOST_AUTO_TEST_CASE(lossy_plans_hold_their_bounds_over_two_hops) {
  for_games({.is_lossy = true}, 200, check_lossy);
}
BOOST_AUTO_TEST_CASE(lossy_framings_hold_their_bounds) {
  for_games({.is_lossy = true, .is_framed = true}, 150, check_lossy);
}

BOOST_AUTO_TEST_CASE(overlapping_rules_hold_the_bound_of_the_outermost) {
  Workspace work;
  std::size_t compiled = 0;
  for (std::uint64_t seed = 1; seed <= rounds(400); ++seed) try {
      Choices choices(seed);
      const Game game = game_of_random_rules(choices);
      ++compiled;
      try {
        check_rules_are_used(game);
        check_round_trips(game.plan, Direction::to_client,
                          RandomTraffic(game, choices, seed % 4 == 0).next(4), bounded_judge(game),
                          work);
      } catch (const BrokenPromise& broken) {
        BOOST_ERROR("seed " << seed << ": " << broken.what() << "\n"
                            << game.proto_text << game.profile_text);
      }
    } catch (const InputError&) {  // NOLINT(bugprone-empty-catch): refused cleanly.
    }
  BOOST_TEST(compiled > 350U);
}

BOOST_AUTO_TEST_CASE(a_rough_link_is_right_or_absent_and_recovers) {
  for_games({.is_lossy = true}, 100, [](const Game& game, Choices& choices, Workspace& work) {
    std::vector<ByteBuffer> datagrams =
        settled_by(game.plan, RandomTraffic(game, choices, true).next(100), work);
    datagrams.push_back(choices.bytes(5000));
    check_rough_link(choices.one_in(4) ? PlanList{} : PlanList{game.plan}, {game.plan}, datagrams,
                     choices, work);
  });
}

BOOST_AUTO_TEST_CASE(a_hostile_peer_costs_bounded_output_and_memory) {
  for_games({.is_lossy = true, .is_framed = true}, 100,
            [](const Game& game, Choices& choices, Workspace& work) {
              check_hostile_peer(game.plan, Direction::to_server,
                                 RandomTraffic(game, choices, true).next(100), choices, work);
            });
}

BOOST_AUTO_TEST_CASE(every_instruction_set_writes_the_same_bits) {
  std::array<Workspace, 2> others{
      Workspace(InstructionSet::portable),
      Workspace(std::min(InstructionSet::avx2, best_instruction_set()))};
  for_games({.is_lossy = true}, 60, [&](const Game& game, Choices& choices, Workspace& work) {
    const std::vector<ByteBuffer> datagrams = RandomTraffic(game, choices, true).next(30);
    const auto packets = [&](Workspace& with) {
      return check_round_trips(game.plan, Direction::to_client, datagrams, bounded_judge(game),
                               with);
    };
    for (Workspace& other : others) promise(packets(other) == packets(work), "the packets differ");
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace tightwire::test
