#include <algorithm>
#include <numeric>

#include "codec/compile/build/default_model.hpp"
#include "codec/compile/train/entropy_fit.hpp"

namespace tightwire {
namespace {

/// Few enough to stay in cache.
constexpr std::size_t most_trained_tables = 80;
constexpr std::size_t most_clustered = 4096;
constexpr double fewest_symbols_for_a_map = 100;

/// How many imagined symbols from the untrained table each context gets, and what share of its own.
constexpr double prior_symbols = 2;
constexpr double prior_share = 0.01;

/// The symbols seen in one context.
struct Tally {
  Distribution all{};
  Distribution held_out{};
};

/// A node's own map is at lane `none`.
using Owner = std::pair<std::uint32_t, std::uint32_t>;

class SymbolCounter final : public Rehearsal::Observer {
 public:
  void on_table(const Frame& frame, const Table& /*table*/, const TableView& /*view*/) override {
    root_ = frame.tables[0].node->index;
  }

  void on_tokens(const Node& node, std::uint32_t lane, std::span<const Cell> tokens) override {
    std::map<Cell, Tally>* own = nullptr;
    for (const Cell each : tokens) {
      if (token::context_of(each) == context::plain) continue;
      const Cell context = (token::context_of(each) - 1) % context::count;
      if (own == nullptr) own = &owners[{node.index, lane}];
      Tally& tally =
          (context >= context::exceptions_after_none ? owners[{root_, none}] : *own)[context];
      tally.all[token::symbol_of(each)] += 1;
      tally.held_out[token::symbol_of(each)] += is_held_out ? 1 : 0;
    }
  }

  std::map<Owner, std::map<Cell, Tally>> owners;

 private:
  std::uint32_t root_ = 0;
};

double total_of(const Distribution& weights) {
  return std::accumulate(weights.begin(), weights.end(), 0.0);
}

Frequencies frequencies_of(const pb::EntropyTable& table) {
  Frequencies frequencies{};
  std::ranges::transform(table.frequencies(), frequencies.begin(),
                         [](auto each) { return static_cast<std::uint16_t>(each); });
  return frequencies;
}

/// Each symbol's bits.
Distribution costs_of(const Frequencies& frequencies) {
  Distribution costs{};
  for (Cell s = 0; s < symbol::count; ++s) costs[s] = std::min(symbol_cost(frequencies, s), 1000.0);
  return costs;
}

double cost_of(const Distribution& counts, const Distribution& costs) {
  return std::inner_product(counts.begin(), counts.end(), costs.begin(), 0.0);
}

/// Lends each residual class to its neighbours, and mixes in the untrained table.
Distribution smoothed(const Distribution& counts, const Frequencies& untrained, Cell context) {
  Distribution result = counts;
  for (Cell s = 0; s <= symbol::last_class && context <= context::fresh; ++s) {
    for (const Cell other : {s - 1, s + 1})
      result[std::min(other, symbol::last_class + 1) > symbol::last_class ? s : other] +=
          0.02 * counts[s];
  }
  const double prior =
      prior_symbols + prior_share * (total_of(counts) - counts[symbol::hold] - counts[0]);
  for (Cell s = 0; s < symbol::unlisted; ++s) result[s] += prior * untrained[s] / state_count;
  return result;
}

/// One context of one map, and the table that it gets.
struct Member {
  Owner owner;
  Cell context;
  Distribution weights;
  std::size_t table = 0;
};

/// Lloyd's method under cross-entropy. Each new table starts from the member that is served worst.
std::vector<Frequencies> cluster(std::vector<Member>& members, std::size_t most) {
  std::ranges::stable_sort(members, std::greater(),
                           [](const Member& each) { return total_of(each.weights); });
  const std::span heavy = std::span(members).first(std::min(members.size(), most_clustered));
  std::vector<double> ideal;
  for (const Member& each : heavy)
    ideal.push_back(cost_of(each.weights, costs_of(to_frequencies(each.weights))));

  std::vector<Frequencies> tables;
  std::vector<double> excess(heavy.size(), HUGE_VAL);
  while (tables.size() < most && !heavy.empty() && std::ranges::max(excess) > 4) {
    tables.push_back(to_frequencies(
        heavy[static_cast<std::size_t>(std::ranges::max_element(excess) - excess.begin())]
            .weights));
    const Distribution costs = costs_of(tables.back());
    for (std::size_t i = 0; i < heavy.size(); ++i)
      excess[i] = std::min(excess[i], cost_of(heavy[i].weights, costs) - ideal[i]);
  }
  constexpr int rounds = 8;
  for (int round = 1; round <= rounds; ++round) {
    std::vector<Distribution> costs(tables.size());
    std::ranges::transform(tables, costs.begin(), costs_of);
    std::vector<Distribution> sums(tables.size());
    for (Member& each : round == rounds ? std::span(members) : heavy) {
      const auto best = std::ranges::min_element(
          costs, {}, [&](const Distribution& bits) { return cost_of(each.weights, bits); });
      each.table = static_cast<std::size_t>(best - costs.begin());
      std::ranges::transform(sums[each.table], each.weights, sums[each.table].begin(), std::plus());
    }
    for (std::size_t i = 0; i < tables.size() && round < rounds; ++i) {
      if (total_of(sums[i]) > 0) tables[i] = to_frequencies(sums[i]);
    }
  }
  return tables;
}

class TableFitter {
 public:
  explicit TableFitter(pb::Plan& plan) : plan_(plan) {}

  /// Takes an owner's contexts if tables from its fitted symbols do better on the held-out ones.
  void consider(const Owner& owner, const std::map<Cell, Tally>& tallies) {
    double symbols = 0;
    double gain = 0;
    for (const auto& [context, tally] : tallies) {
      const Frequencies untrained = untrained_table(owner, context);
      Distribution fitted{};
      std::ranges::transform(tally.all, tally.held_out, fitted.begin(), std::minus());
      symbols += total_of(fitted);
      gain +=
          cost_of(tally.held_out, costs_of(untrained)) -
          cost_of(tally.held_out, costs_of(to_frequencies(smoothed(fitted, untrained, context))));
    }
    if (symbols < fewest_symbols_for_a_map || gain <= 0) return;
    for (Cell context = 0; context < context::count; ++context) {
      const Distribution counts = counts_for(tallies, context);
      if (total_of(counts) > 0)
        members_.push_back(
            {owner, context, smoothed(counts, untrained_table(owner, context), context)});
    }
  }

  void finish() {
    const auto room = max_entropy_tables - static_cast<std::size_t>(plan_.tables_size());
    std::vector<std::uint8_t> indexes;
    for (const Frequencies& table : cluster(members_, std::min(most_trained_tables, room)))
      indexes.push_back(add_table(plan_, table));
    std::map<Owner, std::string> maps;
    for (const Member& each : members_) {
      const bool has_room =
          maps.size() + static_cast<std::size_t>(plan_.context_maps_size()) < max_context_maps;
      if (!has_room && !maps.contains(each.owner)) continue;
      maps.try_emplace(each.owner, map_of(each.owner)).first->second[each.context] =
          static_cast<char>(indexes[each.table]);
    }
    for (const auto& [owner, map] : maps) {
      pb::Node& node = *plan_.mutable_nodes(static_cast<int>(owner.first));
      const std::uint32_t index = add_context_map(plan_, map);
      if (owner.second == none) {
        node.set_context_map(index);
      } else {
        node.mutable_lanes(static_cast<int>(owner.second))->set_context_map(index);
      }
    }
  }

 private:
  /// A context's own counts, and a few symbols' worth from the nearest levels on either side.
  static Distribution counts_for(const std::map<Cell, Tally>& tallies, Cell context) {
    Distribution counts{};
    if (const auto own = tallies.find(context); own != tallies.end()) counts = own->second.all;
    for (const auto& [other, tally] : tallies) {
      if (other == context || std::max(other, context) >= context::after_fresh ||
          other % 4 != context % 4)
        continue;
      const Cell levels_apart = (std::max(other, context) - std::min(other, context)) / 4;
      const double total = total_of(tally.all);
      const double lent = std::min(total, 12.0) * std::exp2(-static_cast<double>(levels_apart));
      for (Cell s = 0; s < symbol::count && lent > 1; ++s) counts[s] += tally.all[s] * lent / total;
    }
    return counts;
  }

  [[nodiscard]] const std::string& map_of(const Owner& owner) const {
    const pb::Node& node = plan_.nodes(static_cast<int>(owner.first));
    return plan_.context_maps(static_cast<int>(
        owner.second == none ? node.context_map()
                             : node.lanes(static_cast<int>(owner.second)).context_map()));
  }

  [[nodiscard]] Frequencies untrained_table(const Owner& owner, Cell context) const {
    return frequencies_of(plan_.tables(static_cast<std::uint8_t>(map_of(owner)[context])));
  }

  pb::Plan& plan_;
  std::vector<Member> members_;
};

/// A table that has only `literal` cannot send a constant, so such a lane needs another for the
/// cells that have no baseline.
void let_fresh_cells_use_constants(pb::Plan& plan) {
  for (pb::Node& node : *plan.mutable_nodes()) {
    for (pb::Lane& lane : *node.mutable_lanes()) {
      std::string map = plan.context_maps(static_cast<int>(lane.context_map()));
      const Frequencies fresh =
          frequencies_of(plan.tables(static_cast<std::uint8_t>(map[context::fresh])));
      const bool has_others = lane.constants_size() > (fresh[symbol::first_constant] != 0 ? 1 : 0);
      if (!has_others || fresh[symbol::unlisted] != 0) continue;
      Distribution weights{};
      std::fill_n(&weights[symbol::first_constant], max_constants, 1);
      weights[symbol::literal] = 8;
      map[context::fresh] = static_cast<char>(add_table(plan, to_frequencies(weights)));
      lane.set_context_map(add_context_map(plan, map));
    }
  }
}

}  // namespace

void fit_tables(pb::Plan& plan, Rehearsal& rehearsal) {
  let_fresh_cells_use_constants(plan);
  SymbolCounter counter;
  rehearsal.run(plan, &counter);
  TableFitter fitter(plan);
  for (const auto& [owner, tallies] : counter.owners) fitter.consider(owner, tallies);
  fitter.finish();
}

}  // namespace tightwire
