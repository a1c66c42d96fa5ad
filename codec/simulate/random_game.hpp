#pragma once

#include "codec/compile/profile/profile.hpp"
#include "codec/plan/plan.hpp"
#include "codec/simulate/random_framing.hpp"

namespace tightwire {

/// A schema and a profile in text, compiled. The same message goes both ways.
struct Game {
  /// `profile` needs no `schema` line. Throws an `InputError`.
  Game(std::string proto, std::string profile, const std::string& message,
       RandomFraming framing = {});

  /// Compiles again, trained on the datagrams as one flow each way at 30 Hz.
  void train(const std::vector<ByteBuffer>& datagrams);

  std::string proto_text, profile_text;
  RandomFraming framing;
  std::shared_ptr<const Profile> profile;
  const MessageType* root;
  std::shared_ptr<const Plan> plan;
};

struct GameKind {
  bool is_lossy = false;
  bool is_framed = false;
};

/// Draws on every field type, label and codec.
[[nodiscard]] Game random_game(Choices& choices, GameKind kind);

/// A rule, without its braces, that suits a single `float` or `double`, or an integer field.
[[nodiscard]] std::string random_real_rule(Choices& choices);
[[nodiscard]] std::string random_integer_rule(Choices& choices, bool is_signed, bool is_lossy);
[[nodiscard]] std::string random_quaternion_rule(Choices& choices);

}  // namespace tightwire
