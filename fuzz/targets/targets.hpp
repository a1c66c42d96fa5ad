#pragma once

// Each target takes any bytes, and throws `BrokenPromise` when its oracle fails.

#include "codec/simulate/promises.hpp"

namespace tightwire::fuzz {

struct Target {
  std::string_view name;
  void (*run)(Bytes input);
  std::vector<ByteBuffer> (*seeds)();
  bool uses_every_game = false;
};

[[nodiscard]] std::span<const Target> all_targets();

/// Throws an `InputError` if there is none.
[[nodiscard]] const Target& target_named(std::string_view name);

/// A studio's own plan, which `bytes`, `hostile` and `variants` then use. Null for the built-in
/// games.
inline std::shared_ptr<const Plan> own_plan;

/// The input for those three that sends some datagrams.
[[nodiscard]] ByteBuffer datagram_input(std::size_t game, Direction direction,
                                        std::span<const ByteBuffer> datagrams);

void entropy(Bytes input);
void codec(Bytes input);
void bytes(Bytes input);
void messages(Bytes input);
void schemas(Bytes input);
void rules(Bytes input);
void layouts(Bytes input);
void training(Bytes input);
void init(Bytes input);
void inspect(Bytes input);
void hostile(Bytes input);
void link(Bytes input);
void variants(Bytes input);
void sessions(Bytes input);
void relays(Bytes input);
void plan(Bytes input);
void profile(Bytes input);
void config(Bytes input);
void capture(Bytes input);
void vectors(Bytes input);

}  // namespace tightwire::fuzz
