#pragma once

#include <map>

#include "codec/transcode/observer.hpp"

namespace tightwire {

/// Adds up the bits that each lane takes in the datagrams that are sent coded.
class BitTally : public CodingObserver {
 public:
  explicit BitTally(const Plan& plan) noexcept : plan_(plan) {}

  void on_tokens(const Node& node, std::uint32_t lane, std::span<const Cell> tokens) override;
  void on_outcome(bool sent) override;

  /// The bits by field. Presence, counts, cases and pairing come under their message's name and
  /// ":structure".
  [[nodiscard]] std::map<std::string, double> by_field() const;

  void clear() noexcept { totals_.clear(); }

 private:
  using Place = std::pair<std::uint32_t, std::uint32_t>;  ///< A node and a lane.

  const Plan& plan_;
  std::vector<std::pair<Place, double>> pending_;
  std::map<Place, double> totals_;
};

}  // namespace tightwire
