#include "codec/compile/train/training_set.hpp"

#include "codec/bits/siphash.hpp"

namespace tightwire {
namespace {

constexpr std::size_t longest_run = 512;
constexpr std::size_t largest_run = std::size_t{2} << 20;
constexpr std::size_t most_weight = std::size_t{24} << 20;
constexpr std::size_t weight_of_a_datagram = 200;
constexpr std::size_t most_open_runs = 1 << 16;

}  // namespace

/// By a hash, since flows that take turns would fall in step with any fixed stride.
bool TrainingSet::is_sampled(std::uint64_t serial) const noexcept {
  return serial == 0 || (siphash({}, serial, {}) & low_bits(halvings_)) == 0;
}

void TrainingSet::add(std::uint64_t flow, Direction direction, Time time, Bytes datagram) {
  if (open_.size() == most_open_runs) open_.clear();
  OpenRun& open = open_[{flow, direction}];
  if (open.count == 0 || open.count == longest_run || open.bytes >= largest_run)
    open = {next_serial_++};
  open.count += 1;
  open.bytes += datagram.size();
  if (!is_sampled(open.serial)) return;

  Run& run = runs_.try_emplace(open.serial, Run{direction}).first->second;
  run.times.push_back(time);
  run.datagrams.emplace_back(datagram.begin(), datagram.end());
  run.bytes += datagram.size();
  weight_ += datagram.size() + weight_of_a_datagram;
  while (weight_ > most_weight) {
    ++halvings_;
    std::erase_if(runs_, [&](const auto& entry) {
      const auto& [serial, each] = entry;
      if (!is_sampled(serial)) weight_ -= each.bytes + each.datagrams.size() * weight_of_a_datagram;
      return !is_sampled(serial);
    });
  }
}

}  // namespace tightwire
