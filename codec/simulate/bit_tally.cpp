#include "codec/simulate/bit_tally.hpp"

namespace tightwire {

void BitTally::on_tokens(const Node& node, std::uint32_t lane, std::span<const Cell> tokens) {
  double bits = 0;
  for (const Cell token : tokens) bits += token_cost(plan_.entropy(), token);
  if (!tokens.empty()) pending_.emplace_back(Place{node.index, lane}, bits);
}

void BitTally::on_outcome(bool sent) {
  for (const auto& [place, bits] : pending_) totals_[place] += sent ? bits : 0;
  pending_.clear();
}

std::map<std::string, double> BitTally::by_field() const {
  std::map<std::string, double> fields;
  for (const auto& [place, bits] : totals_) {
    const Node& node = plan_.nodes[place.first];
    const bool is_structure = place.second == none || node.lanes[place.second].is_structure;
    fields[is_structure ? node.name + ":structure" : node.lanes[place.second].field_name()] += bits;
  }
  return fields;
}

}  // namespace tightwire
