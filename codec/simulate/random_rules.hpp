#pragma once

#include "codec/simulate/random_game.hpp"

namespace tightwire {

/// A game of few types nested in every way, under rules that overlap: on types, on the fields that
/// hold them, within one another and over groups. Throws an `InputError` if the compiler refuses
/// it.
[[nodiscard]] Game game_of_random_rules(Choices& choices);

}  // namespace tightwire
