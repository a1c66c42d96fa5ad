#pragma once

// The design's promises as checks, for property tests and fuzzers. Each throws `BrokenPromise`.

#include <functional>

#include "codec/simulate/random_game.hpp"
#include "codec/simulate/simulation.hpp"

namespace tightwire {

class BrokenPromise : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

inline void promise(bool holds, std::string_view what) {
  if (!holds) throw BrokenPromise(std::string(what));
}

/// The most that a packet is longer than its datagram, on an open link that has lately had an
/// acknowledgement: a header of 3, a check of 3, a kind, and 3 to name a baseline.
inline constexpr std::size_t usual_growth = 10;

/// What is wrong with a delivery; empty if nothing.
using Judge = std::function<std::string(Bytes sent, Bytes got)>;

[[nodiscard]] Judge exact_judge();

/// Lossy fields must be within their bounds, and all else the same, by libprotobuf and the profile.
[[nodiscard]] Judge bounded_judge(const Game& game);

/// The same by the plan's own bounds and scanner, where there is no profile.
[[nodiscard]] Judge plan_judge(const Plan& plan, Direction direction);

struct Crossing {
  bool operator==(const Crossing&) const = default;

  std::vector<ByteBuffer> delivered, packets;
};

/// Carries the datagrams over a clean link. Each must arrive once, in order and faithful; grow by
/// no more than the stated bytes; and be as faithful in a batch, and after a second link. Returns
/// the first crossing.
Crossing check_round_trips(const std::shared_ptr<const Plan>& plan, Direction direction,
                           std::span<const ByteBuffer> datagrams, const Judge& judge,
                           Workspace& work);

/// Sends the datagrams while forging packets whose checks hold, from damaged copies of real ones
/// and from noise. No packet may give more than one datagram's bytes, and memory must stay bounded.
void check_hostile_peer(const std::shared_ptr<const Plan>& plan, Direction direction,
                        std::span<const ByteBuffer> datagrams, Choices& choices, Workspace& work);

/// Trains a game on its own traffic. The plan must hold none of that traffic's tokens or strings.
void check_training(Game& game, Choices& choices, std::size_t datagrams);

/// Each number that a lossy rule reaches must have that rule's codec in the plan. For a game with
/// no framing and no extensions.
void check_rules_are_used(const Game& game);

/// What a plan makes of the datagrams, less any that it would change again.
[[nodiscard]] std::vector<ByteBuffer> settled_by(const std::shared_ptr<const Plan>& plan,
                                                 std::span<const ByteBuffer> datagrams,
                                                 Workspace& work);

/// Sends the datagrams both ways through any mix of loss, reordering, duplication, corruption,
/// guessing, outages, restarts and clock jumps. What arrives must be exact and new, and a calm
/// network must deliver again. Under a lossy plan the datagrams must be settled.
void check_rough_link(const PlanList& client_plans, const PlanList& server_plans,
                      std::span<const ByteBuffer> datagrams, Choices& choices, Workspace& work);

}  // namespace tightwire
