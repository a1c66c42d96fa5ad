#include "conformance/runner/differential.hpp"

#include <algorithm>

#include "codec/simulate/promises.hpp"
#include "codec/simulate/random_traffic.hpp"
#include "conformance/runner/child_process.hpp"

namespace tightwire {

std::vector<Script> generate_scripts(std::uint64_t seed) {
  Choices choices(seed);
  const std::size_t kind = choices.below(4);
  const bool is_rough = kind == 0;
  Game game = random_game(choices, {!is_rough && !choices.one_in(4), choices.one_in(3)});
  if (choices.one_in(4)) game.train(RandomTraffic(game, choices, false).next(300));
  const std::vector<ByteBuffer> datagrams =
      RandomTraffic(game, choices, choices.one_in(2)).next(is_rough ? 60 : 150);
  const Direction direction = both_directions[choices.below(2)];

  Workspace work;
  ScriptRecorder recorder;
  if (is_rough) {
    check_rough_link(choices.one_in(4) ? PlanList{} : PlanList{game.plan}, {game.plan}, datagrams,
                     choices, work);
  } else if (kind == 1) {
    check_hostile_peer(game.plan, direction, datagrams, choices, work);
  } else {
    check_round_trips(game.plan, direction, datagrams, bounded_judge(game), work);
  }
  return std::move(recorder.scripts);
}

std::size_t datagrams_in(const Script& script) {
  std::size_t count = 0;
  for (const std::string& request : script) {
    if (request.starts_with("send") && !request.ends_with(" -"))
      count += static_cast<std::size_t>(std::ranges::count(request, ' ')) - 2;
  }
  return count;
}

Vector shrink(Vector vector, Adapter& reference, Adapter& adapter) {
  const auto deadline = after(std::chrono::seconds(20));
  const auto keep_if_failing = [&](Vector candidate) {
    const std::optional<Mismatch> mismatch = run_vector(candidate, adapter);
    if (!mismatch) return false;
    candidate.steps.resize(mismatch->step + 1);
    vector = std::move(candidate);
    return true;
  };
  keep_if_failing(vector);
  for (std::size_t span = vector.steps.size() / 2; span > 0; span /= 2) {
    for (std::size_t first = 0;
         first + span < vector.steps.size() && std::chrono::steady_clock::now() < deadline;) {
      Script script{"reset"};
      for (std::size_t i = 0; i < vector.steps.size(); ++i) {
        if (i < first || i >= first + span) script.push_back(vector.steps[i].request);
      }
      Vector candidate = with_answers(vector, script, reference);
      const bool makes_sense =
          std::ranges::count(candidate.steps, "unsupported", &Vector::Step::answer) == 0;
      if (!makes_sense || !keep_if_failing(std::move(candidate))) first += span;
    }
  }
  return vector;
}

}  // namespace tightwire
