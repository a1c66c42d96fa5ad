#pragma once

#include "codec/link/io.hpp"
#include "codec/simulate/random_game.hpp"

namespace tightwire::fuzz {

/// The games that an input's first byte picks among. Each is compiled on first use.
inline constexpr std::size_t game_count = 24;

/// The first few have what the generator lacks: transports, padding, and messages within bytes.
inline constexpr std::size_t written_game_count = 4;

/// One for all of a process's inputs, as a worker has one for all its links.
[[nodiscard]] Workspace& workspace(InstructionSet set = best_instruction_set());

[[nodiscard]] const Game& game_at(std::size_t index, bool is_lossy);

/// Datagrams that fit a game.
[[nodiscard]] std::vector<ByteBuffer> traffic_for(std::size_t index, bool is_lossy,
                                                  Choices& choices, std::size_t count);

}  // namespace tightwire::fuzz
