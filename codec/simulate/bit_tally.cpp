#include "codec/simulate/bit_tally.hpp"

namespace tightwire {

BitTally::BitTally(const Plan& plan) : plan_(plan) {
  for (const EntropyTable& table : plan.tables) {
    const std::uint8_t only = 0;
    for (Cell symbol = 0; symbol < symbols; ++symbol)
      costs_.push_back(symbol < symbol::count ? token_cost({&table, &only}, symbol) : 0);
  }
  clear();
}

void BitTally::clear() {
  totals_.clear();
  for (const Node& node : plan_.nodes) totals_.emplace_back(node.lane_count + 1);
}

void BitTally::on_tokens(const Node& node, std::uint32_t lane, std::span<const Cell> tokens) {
  double bits = 0;
  for (const Cell each : tokens) {
    bits += costs_[plan_.table_of[token::context_of(each)] * symbols + token::symbol_of(each)] +
            token::extra_bits_of(each);
  }
  if (!tokens.empty())
    pending_.emplace_back(&totals_[node.index][std::min(lane, node.lane_count)], bits);
}

void BitTally::on_outcome(bool sent) {
  for (const auto& [total, bits] : pending_) *total = total->value_or(0) + (sent ? bits : 0);
  pending_.clear();
}

std::map<std::string, double> BitTally::by_field() const {
  std::map<std::string, double> fields;
  for (const Node& node : plan_.nodes) {
    for (std::size_t lane = 0; lane <= node.lane_count; ++lane) {
      const std::optional<double>& bits = totals_[node.index][lane];
      if (!bits) continue;
      const bool is_structure = lane == node.lane_count || node.lanes[lane].is_structure;
      fields[is_structure ? node.name + ":structure" : node.lanes[lane].field_name()] += *bits;
    }
  }
  return fields;
}

}  // namespace tightwire
