#include <fmt/format.h>

#include <algorithm>

#include "codec/compile/train/discoveries.hpp"
#include "codec/plan/contexts.hpp"

namespace tightwire {
namespace {

constexpr std::size_t longest_entry = 256;
constexpr std::size_t most_counted_texts = 1 << 16;

/// Counts the texts of the lanes that may have a dictionary.
class TextCounter final : public Rehearsal::Observer {
 public:
  explicit TextCounter(const Draft& draft) : draft_(draft) {}

  void on_table(const Frame& frame, const Table& table, const TableView& /*view*/) override {
    const Node& node = *table.node;
    for (std::uint32_t lane = 0; lane < node.lane_count; ++lane) {
      if (!draft_.facts[node.index][lane].allows_dictionary || node.lanes[lane].text_column == none)
        continue;
      std::map<std::string, std::size_t>& counts = lanes[{node.index, lane}];
      for (std::size_t row = 0; row < table.rows && counts.size() < most_counted_texts; ++row) {
        const Bytes text = frame.text_of(table, lane, row);
        if (!text.empty() && text.size() <= longest_entry) ++counts[std::string(as_text(text))];
      }
    }
  }

  std::map<std::pair<std::uint32_t, std::uint32_t>, std::map<std::string, std::size_t>> lanes;

 private:
  const Draft& draft_;
};

}  // namespace

void fill_dictionaries(Draft& draft, Rehearsal& rehearsal) {
  TextCounter counter(draft);
  rehearsal.run(draft.plan, &counter);
  for (const auto& [place, counts] : counter.lanes) {
    std::vector<std::pair<std::string, std::size_t>> texts(counts.begin(), counts.end());
    std::erase_if(texts, [](const auto& text) { return text.second < 2; });
    std::ranges::stable_sort(texts, std::greater(),
                             [](const auto& text) { return text.first.size() * text.second; });
    texts.resize(std::min(texts.size(), max_dictionary_size));
    pb::Lane& lane = *draft.plan.mutable_nodes(static_cast<int>(place.first))
                          ->mutable_lanes(static_cast<int>(place.second));
    for (const auto& text : texts) lane.add_dictionary(text.first);
  }
}

void drop_idle_recall(pb::Plan& plan, Rehearsal& rehearsal) {
  struct Counter final : Rehearsal::Observer {
    void on_tokens(const Node& node, std::uint32_t lane, std::span<const Cell> tokens) override {
      if (lane == none || !node.lanes[lane].model.recall) return;
      auto& [recalled, missed] = lanes[{node.index, lane}];
      for (const Cell each : tokens) {
        const Cell context = (token::context_of(each) - 1) % context::count;
        const Cell sent = token::symbol_of(each);
        if (token::context_of(each) == context::plain) continue;
        const bool is_text = context >= context::text_of_same_length;
        recalled +=
            sent == (is_text ? static_cast<Cell>(TextMode::recall) : symbol::recall) ? 1 : 0;
        missed += (is_text ? sent == static_cast<Cell>(TextMode::literal) ||
                                 sent == static_cast<Cell>(TextMode::patch)
                           : sent == symbol::remember)
                      ? 1
                      : 0;
      }
    }
    std::map<std::pair<std::uint32_t, std::uint32_t>, std::pair<std::size_t, std::size_t>> lanes;
  } counter;
  rehearsal.run(plan, &counter, true);
  for (const auto& [place, counts] : counter.lanes) {
    if (counts.second <= 200 + 20 * counts.first) continue;
    plan.mutable_nodes(static_cast<int>(place.first))
        ->mutable_lanes(static_cast<int>(place.second))
        ->set_recall(false);
  }
}

void check_whole_messages(const Draft& draft, const TrainingSet& set) {
  if (!draft.whole_messages_claim) return;
  const std::shared_ptr<const Plan> plan = Plan::load(seal(draft.plan));
  Transcoder transcoder;
  Frame frame;
  std::size_t cut = 0;
  for (const auto& [serial, run] : set.runs()) {
    const DirectionPlan* const model = plan->model_of(run.direction);
    for (const ByteBuffer& datagram : run.datagrams) {
      if (model == nullptr || datagram.empty()) continue;
      const bool is_whole =
          transcoder.scan(*plan, *model, datagram, frame) &&
          std::ranges::none_of(frame.tables, [&](const Table& table) {
            return std::ranges::count(draft.denied_fragment_nodes, table.node->index) != 0;
          });
      cut += is_whole ? 0 : 1;
    }
  }
  if (cut != 0) {
    draft.whole_messages_claim->fail(
        fmt::format("the capture has {} datagrams with a piece of a message or no message at all, "
                    "which a lossy rule could damage; "
                    "remove the lossy rules, or stop the game from cutting messages",
                    cut));
  }
}

}  // namespace tightwire
