#pragma once

// How a client fetches the server's plan over an open link (spec, "Fetching a plan").

#include "codec/link/channel.hpp"

namespace tightwire {

/// Answers a plan request with chunks, while `allowance` lasts. It counts chunks.
void answer_plan_request(Bytes request, const Plan& plan, std::size_t& allowance, Channel& channel,
                         Io& io);

/// How many chunks one link may ask for: enough to fetch the plan through heavy loss.
[[nodiscard]] std::size_t chunk_allowance(const Plan& plan) noexcept;

class PlanFetch {
 public:
  explicit PlanFetch(std::uint64_t id) noexcept : id_(id) {}

  [[nodiscard]] std::uint64_t id() const noexcept { return id_; }
  [[nodiscard]] Time deadline() const noexcept { return ask_at_; }

  /// Asks for the next missing chunks when that is due.
  void poll(Channel& channel, Io& io);

  /// Returns the plan with its last chunk. One that does not load, or is not the one asked for,
  /// ends the fetch.
  [[nodiscard]] std::shared_ptr<const Plan> take(Bytes chunk, Time now);

 private:
  std::uint64_t id_;
  ByteBuffer file_;
  std::size_t size_ = 0;  ///< Unknown until the first chunk comes.
  std::size_t first_missing_ = 0;
  std::uint32_t received_ = 0;  ///< A bit for each chunk from the first missing one on.
  std::uint32_t awaited_ = 0;   ///< Likewise.
  Time ask_at_{};
};

}  // namespace tightwire
