#include "codec/compile/train/cell_samples.hpp"

#include <random>

namespace tightwire {
namespace {

constexpr std::size_t most_rows = 16384;
constexpr std::size_t most_cells_in_a_node = 1 << 20;
constexpr std::size_t most_cells = 1 << 24;

/// Keeps each row seen so far with the same chance.
class Sampler final : public Rehearsal::Observer {
 public:
  explicit Sampler(std::size_t node_count) : nodes(node_count), seen_(node_count) {}

  void on_table(const Frame& frame, const Table& table, const TableView& view) override {
    const Node& node = *table.node;
    NodeSamples& samples = nodes[node.index];
    samples.lanes.resize(node.lane_count);
    samples.is_ever_in_list |= table.is_in_list || table.rows > 1;
    for (std::size_t row = 0; row < table.rows; ++row) {
      std::size_t place = samples.rows.size();
      ++seen_[node.index];
      if (place < most_rows && place * node.lane_count < most_cells_in_a_node &&
          cells_ < most_cells) {
        samples.rows.emplace_back();
        for (auto& lane : samples.lanes) lane.emplace_back();
        cells_ += node.lane_count;
      } else {
        place = random_() % seen_[node.index];
        if (place >= samples.rows.size()) continue;
      }
      samples.rows[place] = {view.elapsed, view.ratio, static_cast<double>(frame.age), is_held_out};
      for (std::size_t lane = 0; lane < node.lane_count; ++lane) {
        const std::size_t at = lane * view.stride + row;
        samples.lanes[lane][place] = {
            view.values[at],
            view.base_values[at],
            view.base_trends[at],
            view.base_states[at],
            view.states[at],
            Row{view.values + row, view.stride}.is_open(node.lanes[lane].model.gate)};
      }
    }
  }

  std::vector<NodeSamples> nodes;

 private:
  std::vector<std::uint64_t> seen_;
  std::size_t cells_ = 0;
  std::mt19937_64 random_;  // NOLINT(cert-msc*): the same inputs must give the same plan.
};

}  // namespace

std::vector<NodeSamples> sample_cells(Rehearsal& rehearsal, const pb::Plan& plan) {
  Sampler sampler(static_cast<std::size_t>(plan.nodes_size()));
  rehearsal.run(plan, &sampler);
  return std::move(sampler.nodes);
}

}  // namespace tightwire
