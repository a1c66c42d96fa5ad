// The one-player relay.

#include "proxy/test/pair.hpp"

namespace tightwire::test {

BOOST_AUTO_TEST_SUITE(one_player_relay)

BOOST_AUTO_TEST_CASE(another_game_takes_over_only_from_a_silent_one_and_as_a_new_player) {
  Pair pair;
  pair.start_serve();
  pair.start_relay();
  const GameSocket first = new_player();
  const GameSocket second = new_player();
  const Address first_seen_as = pair.round_trip(first);
  second.send(pair.entrance(), pair.numbered(7));
  BOOST_TEST((pair.round_trip(first, 3) == first_seen_as));

  std::this_thread::sleep_for(2100ms);
  BOOST_TEST((pair.round_trip(second, 5) != first_seen_as));
  pair.server->send(first_seen_as, pair.numbered(8));
  BOOST_TEST(!second.receive(100ms));
}

BOOST_AUTO_TEST_CASE(a_game_that_starts_before_serve_loses_nothing) {
  Pair pair;
  pair.start_relay();
  const GameSocket player = new_player();
  player.send(pair.entrance(), pair.numbered(7));
  pair.start_serve();
  CHECK_SAME(pair.server->receive().value().bytes, pair.numbered(7));
  pair.round_trip(player);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace tightwire::test
