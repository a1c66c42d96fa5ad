#pragma once

#include <array>

#include "tools/init/conversations.hpp"
#include "tools/init/framing_guess.hpp"
#include "tools/init/transport_guess.hpp"

namespace tightwire {

/// What the user has settled already.
struct SurveyHints {
  std::uint16_t server_port = 0;
  std::array<const MessageType*, 2> messages{};  ///< By direction.
};

/// What a game seems to send.
struct Survey {
  [[nodiscard]] const FramingGuess& framing(Direction direction) const noexcept {
    return framings[static_cast<std::size_t>(direction)];
  }
  [[nodiscard]] FramingGuess& framing(Direction direction) noexcept {
    return framings[static_cast<std::size_t>(direction)];
  }

  std::uint32_t server_port = 0;  ///< 0 if unknown.
  Transport transport = Transport::bare;
  std::array<FramingGuess, 2> framings{};
  std::vector<std::string> doubts{};  ///< What the user should check, and how to settle it.
};

/// Without conversations, or if nothing in them fits, it goes by the schema alone. Throws an
/// `InputError` if the schema has no message, or the conversations lack the hinted port.
[[nodiscard]] Survey survey_game(const Schema& schema,
                                 const std::vector<Conversation>& conversations,
                                 const SurveyHints& hints);

}  // namespace tightwire
