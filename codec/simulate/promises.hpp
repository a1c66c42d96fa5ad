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

/// Lossy fields must be within their bounds, and all else the same, by libprotobuf.
[[nodiscard]] Judge bounded_judge(const Game& game);

/// Carries the datagrams over a clean link. Each must arrive once, in order and faithful; grow by
/// no more than the stated bytes; and be as faithful after a second link. Returns the packets.
std::vector<ByteBuffer> check_round_trips(const std::shared_ptr<const Plan>& plan,
                                          Direction direction,
                                          std::span<const ByteBuffer> datagrams, const Judge& judge,
                                          Workspace& work);

/// Sends the datagrams while forging packets whose checks hold, from damaged copies of real ones
/// and from noise. No packet may give more than one datagram's bytes, and memory must stay bounded.
void check_hostile_peer(const std::shared_ptr<const Plan>& plan, Direction direction,
                        std::span<const ByteBuffer> datagrams, Choices& choices, Workspace& work);

/// Sends the datagrams both ways through any mix of loss, reordering, duplication, corruption,
/// outages and restarts. What arrives must be exact and new, and a calm network must deliver again.
/// The plans must be lossless.
void check_rough_link(const PlanList& client_plans, const PlanList& server_plans,
                      std::span<const ByteBuffer> datagrams, Choices& choices, Workspace& work);

}  // namespace tightwire
