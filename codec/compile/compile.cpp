#include "codec/compile/compile.hpp"

#include <fmt/format.h>

#include "codec/compile/build/build.hpp"
#include "codec/compile/build/default_model.hpp"
#include "codec/compile/train/discoveries.hpp"
#include "codec/compile/train/entropy_fit.hpp"
#include "codec/compile/train/predictors.hpp"

namespace tightwire {
namespace {

constexpr std::size_t most_clock_trials = 3;

/// Calls `fit(node, its index, its samples)` for each node that the traffic reaches.
void for_sampled_nodes(pb::Plan& plan, const std::vector<NodeSamples>& samples, auto fit) {
  for (std::size_t i = 0; i < samples.size(); ++i) {
    if (!samples[i].rows.empty()) fit(*plan.mutable_nodes(static_cast<int>(i)), i, samples[i]);
  }
}

/// Fits the predictors by packets, and again by each field that might tell the time.
void fit_clocks_and_predictors(Draft& draft, Rehearsal& rehearsal) {
  const auto fitted = [&](pb::Plan plan, const std::vector<NodeSamples>& samples) {
    for_sampled_nodes(plan, samples,
                      [&](pb::Node& node, std::size_t index, const NodeSamples& own) {
                        fit_predictors(node, draft.facts[index], own);
                      });
    pb::Plan judged = plan;
    fit_tables(judged, rehearsal);
    return std::pair(rehearsal.run(judged), std::move(plan));
  };
  std::vector<std::pair<std::size_t, std::uint32_t>> clocks;
  std::pair<double, pb::Plan> best;
  {
    const std::vector<NodeSamples> samples = sample_cells(rehearsal, draft.plan);
    for_sampled_nodes(draft.plan, samples,
                      [&](pb::Node& /*node*/, std::size_t index, const NodeSamples& own) {
                        for (const std::uint32_t lane : clock_candidates(own))
                          clocks.emplace_back(index, lane);
                      });
    best = fitted(draft.plan, samples);
  }
  clocks.resize(std::min(clocks.size(), most_clock_trials));
  for (const auto& [index, lane] : clocks) {
    pb::Plan clocked = draft.plan;
    pb::Node& node = *clocked.mutable_nodes(static_cast<int>(index));
    node.set_clock(lane);
    node.set_clock_is_float(draft.facts[index][lane].content == LaneFacts::Content::float_bits);
    std::pair<double, pb::Plan> trial = fitted(clocked, sample_cells(rehearsal, clocked));
    // Any clock is worth a tie: on a real link, acknowledgements and fragments take packet numbers
    // too.
    const bool is_first = std::ranges::none_of(draft.plan.nodes(), &pb::Node::has_clock);
    if (trial.first >= (is_first ? 1.002 : 0.997) * best.first) continue;
    best = std::move(trial);
    draft.plan = std::move(clocked);
  }
  draft.plan = std::move(best.second);
}

pb::Plan train(const Profile& profile, Draft draft, const TrainingSet& traffic) {
  check_whole_messages(draft, traffic);
  Rehearsal rehearsal(traffic);
  const pb::Plan untrained = draft.plan;
  find_keys(draft, rehearsal);
  const Draft::Grids grids = find_grids(draft, sample_cells(rehearsal, draft.plan));
  if (!grids.empty()) {
    draft = build_draft(profile, grids);
    find_keys(draft, rehearsal);
  }
  fill_dictionaries(draft, rehearsal);
  drop_idle_recall(draft.plan, rehearsal);
  fit_clocks_and_predictors(draft, rehearsal);
  for_sampled_nodes(draft.plan, sample_cells(rehearsal, draft.plan),
                    [](pb::Node& node, std::size_t /*index*/, const NodeSamples& own) {
                      fit_contexts(node, own);
                    });
  fit_tables(draft.plan, rehearsal);
  return rehearsal.run(draft.plan) <= rehearsal.run(untrained) ? draft.plan : untrained;
}

}  // namespace

ByteBuffer compile_plan(const Profile& profile, const TrainingSet& traffic) {
  Draft draft = build_draft(profile);
  try {
    pb::Plan plan =
        traffic.runs().empty() ? std::move(draft.plan) : train(profile, std::move(draft), traffic);
    plan.mutable_trained_on()->Assign(traffic.fingerprints.begin(), traffic.fingerprints.end());
    prune_model(plan);
    return Plan::load(seal(plan))->file;
  } catch (const PlanError& error) {
    profile.top.fail(fmt::format(
        "the profile gives a plan that cannot be used: {}; see Limits in the manual on profiles",
        error.what()));
  }
}

}  // namespace tightwire
