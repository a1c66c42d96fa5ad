#include <algorithm>
#include <set>
#include <unordered_set>

#include "codec/compile/train/discoveries.hpp"

namespace tightwire {
namespace {

constexpr std::size_t most_trials = 64;
constexpr std::size_t trials_for_one_choice = 3;
constexpr std::size_t most_remembered_values = 4096;

/// How a lane's values go from table to table.
struct Behaviour {
  double cells = 0;
  double distinct_in_table = 0;
  double seen_before = 0;
  double switches = 0;  ///< From the table before, for tables of one row.
  std::uint64_t last = 0;
  std::unordered_set<std::uint64_t> seen;
};

/// A list is a child of a node; a node by itself has `none` there.
using Place = std::pair<std::uint32_t, std::uint32_t>;

class BehaviourWatcher final : public Rehearsal::Observer {
 public:
  void on_table(const Frame& frame, const Table& table, const TableView& /*view*/) override {
    const Node* const owner = table.parent != none ? frame.tables[table.parent].node : nullptr;
    const bool is_list = owner != nullptr && owner->children[table.child].rows.mask == 0;
    if (is_list) watch(frame, table, lanes[{owner->index, table.child}]);
    if (!table.is_in_list && (owner != nullptr || &table == frame.tables.data()))
      watch(frame, table, lanes[{table.node->index, none}]);
  }

  std::map<Place, std::vector<Behaviour>> lanes;

 private:
  void watch(const Frame& frame, const Table& table, std::vector<Behaviour>& behaviours) {
    behaviours.resize(table.node->lane_count);
    for (std::uint32_t lane = 0; lane < behaviours.size(); ++lane) {
      Behaviour& behaviour = behaviours[lane];
      values_.clear();
      for (std::size_t row = 0; row < table.rows; ++row)
        values_.push_back(frame.hash_row(0, table, {&lane, 1}, row));
      behaviour.switches += values_[0] != std::exchange(behaviour.last, values_[0]) ? 1 : 0;
      std::ranges::sort(values_);
      values_.erase(std::ranges::unique(values_).begin(), values_.end());
      behaviour.cells += table.rows;
      behaviour.distinct_in_table += static_cast<double>(values_.size());
      if (behaviour.seen.size() > most_remembered_values + table.rows) behaviour.seen.clear();
      for (const std::uint64_t value : values_)
        behaviour.seen_before += behaviour.seen.insert(value).second ? 0 : 1;
    }
  }

  std::vector<std::uint64_t> values_;
};

/// The lanes that could be keys, the likeliest first.
std::vector<std::uint32_t> candidates(const std::vector<Behaviour>& behaviours,
                                      const std::vector<LaneFacts>& facts, bool is_list) {
  const auto score = [&](std::uint32_t lane) {
    const Behaviour& each = behaviours[lane];
    const bool is_real = facts[lane].content == LaneFacts::Content::real ||
                         facts[lane].content == LaneFacts::Content::float_bits;
    const double recurs = each.seen_before / each.distinct_in_table;
    const double tells_apart = (is_list ? each.distinct_in_table : each.switches) / each.cells;
    const bool qualifies = !is_real && each.cells >= 128 && each.seen.size() > 1 && recurs > 0.7 &&
                           tells_apart > (is_list ? 0.3 : 0.1);
    return qualifies ? recurs * tells_apart : 0;
  };
  std::vector<std::uint32_t> lanes;
  for (std::uint32_t lane = 0; lane < behaviours.size(); ++lane) {
    if (score(lane) > 0) lanes.push_back(lane);
  }
  std::ranges::stable_sort(lanes, std::greater(), score);
  lanes.resize(std::min(lanes.size(), trials_for_one_choice));
  return lanes;
}

}  // namespace

void find_keys(Draft& draft, Rehearsal& rehearsal) {
  BehaviourWatcher watcher;
  double best = rehearsal.run(draft.plan, &watcher, true);
  // Streams come first, since no key helps while the baseline is another stream's.
  std::vector<Place> places;
  for (const auto& [place, behaviours] : watcher.lanes) {
    if (!behaviours.empty()) places.push_back(place);
  }
  std::ranges::stable_sort(places, std::greater(), [&](const Place& place) {
    return std::pair(place.second == none, watcher.lanes[place][0].cells);
  });

  std::size_t trials = 0;
  for (const Place& place : places) {
    const bool is_list = place.second != none;
    pb::Node& owner = *draft.plan.mutable_nodes(static_cast<int>(place.first));
    pb::Child* const list =
        is_list ? owner.mutable_children(static_cast<int>(place.second)) : nullptr;
    auto& keys = is_list ? *list->mutable_key_lanes() : *owner.mutable_stream_lanes();
    if (!keys.empty()) continue;
    const std::vector<Behaviour>& behaviours = watcher.lanes[place];
    std::vector<std::uint32_t> chosen;
    for (const std::uint32_t lane :
         candidates(behaviours, draft.facts[is_list ? list->node() : place.first], is_list)) {
      // A sure identity is worth a tie: another match may reorder what this one did not.
      const bool is_identity = is_list && chosen.empty() &&
                               behaviours[lane].distinct_in_table > 0.99 * behaviours[lane].cells;
      std::vector<std::vector<std::uint32_t>> options{{lane}};
      if (!chosen.empty()) options.push_back({chosen[0], lane});
      for (const std::vector<std::uint32_t>& option : options) {
        if (trials++ >= most_trials) break;
        keys.Assign(option.begin(), option.end());
        const double size = rehearsal.run(draft.plan, nullptr, true);
        if (size >= best * (is_identity ? 1.005 : 0.98)) continue;
        best = size;
        chosen = option;
      }
    }
    keys.Assign(chosen.begin(), chosen.end());
  }
}

}  // namespace tightwire
