#pragma once

#include <map>

#include "codec/transcode/observer.hpp"

namespace tightwire {

/// Adds up the bits that each lane takes in the datagrams that are sent coded.
class BitTally : public CodingObserver {
 public:
  explicit BitTally(const Plan& plan);

  void on_tokens(const Node& node, std::uint32_t lane, std::span<const Cell> tokens) override;
  void on_outcome(bool sent) override;

  /// The bits by field. Presence, counts, cases and pairing come under their message's name and
  /// ":structure".
  [[nodiscard]] std::map<std::string, double> by_field() const;

  void clear();

 private:
  static constexpr std::size_t symbols = 64;

  const Plan& plan_;
  std::vector<double> costs_;  ///< By entropy table and symbol.
  /// By node, and by lane or one past the last. Empty for what was never coded.
  std::vector<std::vector<std::optional<double>>> totals_;
  std::vector<std::pair<std::optional<double>*, double>> pending_;
};

}  // namespace tightwire
