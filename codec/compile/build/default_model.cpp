#include "codec/compile/build/default_model.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace tightwire {
namespace {

using Content = LaneFacts::Content;

Frequencies only(Cell symbol) {
  Frequencies frequencies{};
  frequencies[symbol] = state_count;
  return frequencies;
}

Frequencies choice_of(std::initializer_list<double> weights) {
  Distribution distribution{};
  std::ranges::copy(weights, distribution.begin());
  return to_frequencies(distribution);
}

Frequencies hold_or_zero(double hold) {
  Distribution weights{1 - hold};
  weights[symbol::hold] = hold;
  return to_frequencies(weights);
}

/// Residual classes that peak at `peak` and fall by these factors on either side, and `hold`.
Frequencies peaked(double hold, double peak, double fall_below, double fall_above) {
  Distribution weights{};
  for (Cell i = 0; i <= symbol::last_class; ++i) {
    const double near = i < peak ? std::pow(fall_below, peak - i) : std::pow(fall_above, i - peak);
    weights[i] = near + 0.06 * std::pow(0.85, std::abs(i - peak));
  }
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight *= (1 - hold) / total;
  weights[symbol::hold] = hold;
  weights[symbol::first_constant] = peak > 12 ? 0.02 : 0;
  weights[symbol::recall] = weights[symbol::remember] = peak > 23 ? 0.1 : 0;
  return to_frequencies(weights);
}

Frequencies default_table(Cell context) {
  if (context < context::after_fresh) {
    const Cell level = context / 4;
    const bool own_held = (context & 2) != 0;
    const bool near_held = (context & 1) != 0;
    if (own_held)
      return near_held ? peaked(0.88, 2, 0.8, 0.8)
                       : peaked(0.6, level < 4 ? 2 : (level - level % 4 + 2.0) * 2, 0.75, 0.65);
    const double peak = level < 12 ? level - 0.7 : level - level % 2 - 0.2;
    return peaked(near_held ? 0.35 : (level <= 3 ? 0.2 : 0.08), std::max(peak, 0.0), 0.62, 0.45);
  }
  switch (context) {
    case context::after_fresh: return peaked(0.35, 5, 0.9, 0.88);
    case context::fresh: return peaked(0, 0, 1, 0.84);
    case context::calm: return hold_or_zero(0.92);
    case context::very_calm: return hold_or_zero(0.85);
    case context::text_of_same_length: return choice_of({0.6, 0.15, 0.08, 0.05, 0.12});
    case context::text_of_other_length: return choice_of({0, 0.4, 0.3, 0.15, 0.15});
    case context::reordered: return choice_of({0.9, 0.1});
    case context::pairing: {
      Distribution weights{0.6, 0.1, 0.05, 0.03, 0.02, 0.02, 0.02, 0.01, 0.01, 0.01, 0.01};
      weights[symbol::hold] = 0.12;
      return to_frequencies(weights);
    }
    case context::settled: return choice_of({0.04, 0.96});
    case context::exceptions_after_none: return choice_of({0.98, 0.02});
    default: return choice_of({0.3, 0.7});
  }
}

/// Whether two lanes are parts of one vector, which tend to move together.
bool are_parts_of_a_vector(const pb::Lane& a, const pb::Lane& b) {
  const auto stem = [](const pb::Lane& lane) {
    return lane.name().substr(0, lane.name().find_last_of(".:"));
  };
  return stem(a) == stem(b) && a.gate().column() == b.gate().column();
}

}  // namespace

Frequencies to_frequencies(const Distribution& weights) {
  const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
  Distribution shares{};
  Frequencies frequencies{};
  frequencies[symbol::unlisted] = 1;
  for (Cell s = 0; s < symbol::unlisted; ++s) {
    // A state of its own costs the others about 1/177 of a bit each, and saves this one six.
    const bool is_listed = weights[s] * 1024 > total;
    frequencies[s] = is_listed ? 1 : 0;
    shares[is_listed ? s : symbol::unlisted] += weights[s];
  }
  // Most states go by proportion, and the rest one by one to where they save the most.
  const double spare = state_count - std::accumulate(frequencies.begin(), frequencies.end(), 0.0);
  for (std::size_t s = 0; s < symbol::count; ++s) {
    if (frequencies[s] != 0)
      frequencies[s] = static_cast<std::uint16_t>(std::max(1.0, spare * shares[s] / total));
  }
  Distribution gains{};
  const auto update = [&](std::size_t s) {
    gains[s] = frequencies[s] == 0 ? 0 : shares[s] / (frequencies[s] + 0.5);
  };
  for (std::size_t s = 0; s < symbol::count; ++s) update(s);
  for (unsigned used = std::accumulate(frequencies.begin(), frequencies.end(), 0U);
       used < state_count; ++used) {
    const auto best = static_cast<std::size_t>(std::ranges::max_element(gains) - gains.begin());
    ++frequencies[best];
    update(best);
  }
  return frequencies;
}

std::uint8_t add_table(pb::Plan& plan, const Frequencies& frequencies) {
  pb::EntropyTable table;
  table.mutable_frequencies()->Assign(frequencies.begin(), frequencies.end());
  const auto found = std::ranges::find_if(plan.tables(), [&](const pb::EntropyTable& each) {
    return std::ranges::equal(each.frequencies(), table.frequencies());
  });
  const auto index = static_cast<std::uint8_t>(found - plan.tables().begin());
  if (found == plan.tables().end()) *plan.add_tables() = std::move(table);
  return index;
}

std::uint32_t add_context_map(pb::Plan& plan, const std::string& map) {
  const auto index =
      static_cast<int>(std::ranges::find(plan.context_maps(), map) - plan.context_maps().begin());
  if (index == plan.context_maps_size()) plan.add_context_maps(map);
  return static_cast<std::uint32_t>(index);
}

void apply_default_model(Draft& draft) {
  pb::Plan& plan = draft.plan;
  (void)add_table(plan, only(0));
  std::string map(context::count, 0);
  for (Cell i = 0; i < context::count; ++i)
    map[i] = static_cast<char>(add_table(plan, default_table(i)));
  const std::uint32_t unranged = add_context_map(plan, map);
  map[context::fresh] = static_cast<char>(add_table(plan, only(symbol::literal)));
  const std::uint32_t ranged = add_context_map(plan, map);
  Frequencies zero_or_literal{};
  zero_or_literal[symbol::first_constant] = zero_or_literal[symbol::literal] = state_count / 2;
  map[context::fresh] = static_cast<char>(add_table(plan, zero_or_literal));
  const std::uint32_t floats = add_context_map(plan, map);

  for (int n = 0; n < plan.nodes_size(); ++n) {
    pb::Node& node = *plan.mutable_nodes(n);
    const std::vector<LaneFacts>& facts = draft.facts[static_cast<std::size_t>(n)];
    const auto is_real = [&](std::size_t lane) {
      return facts[lane].content == Content::real || facts[lane].content == Content::float_bits;
    };
    for (std::size_t i = 0; i < facts.size(); ++i) {
      pb::Lane& lane = *node.mutable_lanes(static_cast<int>(i));
      lane.set_context_map(lane.has_width() ? ranged : unranged);
      if (facts[i].content == Content::float_bits && !facts[i].is_pinned) {
        lane.add_constants(0);
        lane.set_context_map(floats);
      }
      const bool moves = facts[i].content != Content::structure && !lane.has_text_column() &&
                         !(lane.has_width() && lane.width() <= 3);
      for (const double weight : {0.0, 0.5, 1.0}) {
        if (moves) lane.mutable_predictor()->add_trend(weight);
      }
      pb::ContextMix& mix = *lane.mutable_context();
      mix.set_own_weight(8);
      if (i > 0 && is_real(i) && is_real(i - 1) &&
          are_parts_of_a_vector(lane, node.lanes(static_cast<int>(i - 1)))) {
        mix.set_near(static_cast<std::uint32_t>(i - 1));
        mix.set_own_weight(6);
        mix.set_near_weight(3);
        mix.set_near_past_weight(-1);
        mix.set_bias(2);
      }
    }
  }
}

void prune_model(pb::Plan& plan) {
  const pb::Plan old = plan;
  plan.clear_context_maps();
  plan.mutable_tables()->DeleteSubrange(1, plan.tables_size() - 1);
  std::map<std::uint32_t, std::uint32_t> maps;
  std::map<std::uint8_t, char> tables{{0, 0}};
  const auto kept = [&](std::uint32_t index) {
    const auto [found, is_new] = maps.emplace(index, plan.context_maps_size());
    if (!is_new) return found->second;
    std::string& map = *plan.add_context_maps() = old.context_maps(static_cast<int>(index));
    for (char& table : map) {
      const auto [entry, is_new_table] =
          tables.emplace(table, static_cast<char>(plan.tables_size()));
      if (is_new_table) *plan.add_tables() = old.tables(entry->first);
      table = entry->second;
    }
    return found->second;
  };
  for (pb::Node& node : *plan.mutable_nodes()) {
    node.set_context_map(kept(node.context_map()));
    for (pb::Lane& lane : *node.mutable_lanes()) lane.set_context_map(kept(lane.context_map()));
  }
}

}  // namespace tightwire
