// The targets that generate a schema or a profile, compile it, and carry traffic under it.

#include "codec/simulate/random_layout.hpp"
#include "codec/simulate/random_rules.hpp"
#include "codec/simulate/random_traffic.hpp"
#include "fuzz/targets/games.hpp"
#include "fuzz/targets/targets.hpp"
#include "tools/init/profile_text.hpp"

namespace tightwire::fuzz {
namespace {

void check_traffic(const Game& game, Choices& choices, std::size_t count, const Judge& judge) {
  const bool is_odd = choices.one_in(2);
  check_round_trips(game.plan, Direction::to_client,
                    RandomTraffic(game, choices, is_odd).next(count), judge, workspace());
}

}  // namespace

void schemas(Bytes input) {
  Choices choices(0, input);
  const GameKind kind{!choices.one_in(4), choices.one_in(2)};
  const Game game = random_game(choices, kind);
  check_traffic(game, choices, 8, kind.is_lossy ? bounded_judge(game) : exact_judge());
}

void rules(Bytes input) try {
  Choices choices(0, input);
  const Game game = game_of_random_rules(choices);
  check_rules_are_used(game);
  check_traffic(game, choices, 2, bounded_judge(game));
} catch (const InputError&) {  // NOLINT(bugprone-empty-catch): refused cleanly.
}

void layouts(Bytes input) try {
  Choices choices(0, input);
  const RandomLayout layout(choices);
  std::vector<ByteBuffer> datagrams(6);
  for (ByteBuffer& datagram : datagrams) datagram = layout.datagram(choices);
  check_round_trips(layout.compile().plan, Direction::to_client, datagrams, exact_judge(),
                    workspace());
} catch (const InputError&) {  // NOLINT(bugprone-empty-catch): refused cleanly.
}

void training(Bytes input) {
  Choices choices(0, input);
  const GameKind kind{choices.one_in(2), choices.one_in(4)};
  Game game = random_game(choices, kind);
  // Nothing is fitted to few changes, so a game with short datagrams gets many.
  constexpr std::size_t bytes_to_train_on = 16000;
  const std::size_t size =
      std::max<std::size_t>(40, RandomTraffic(game, choices, false).next().size());
  check_training(game, choices, choices.one_in(8) ? choices.below(4) : bytes_to_train_on / size);
  check_traffic(game, choices, 8, kind.is_lossy ? bounded_judge(game) : exact_judge());
}

void init(Bytes input) {
  Choices choices(0, input);
  const Game game = random_game(choices, {false, choices.one_in(2)});
  const bool is_odd = choices.one_in(4);
  const std::vector<ByteBuffer> datagrams =
      RandomTraffic(game, choices, is_odd).next(choices.below(12));
  std::vector<Conversation> conversations;
  for (const ByteBuffer& datagram : datagrams) {
    if (conversations.empty())
      conversations.push_back({{Address::mapped({1}), 50000}, {Address::mapped({2}), 7777}});
    Conversation& only = conversations[0];
    only.sample.push_back({Time(only.count * 33000), 0, only.count != 0, datagram});
    ++only.count;
  }
  const Survey survey = survey_game(game.profile->schema, conversations, {});
  const std::vector<Offer> offers = offer_rules(survey, conversations);
  const Game unedited(game.proto_text, format_profile(survey, offers), "M0");
  check_round_trips(unedited.plan, Direction::to_client, datagrams, exact_judge(), workspace());
  (void)Game(game.proto_text, format_profile(survey, offers, true), "M0");
}

}  // namespace tightwire::fuzz
