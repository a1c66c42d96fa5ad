#include "codec/compile/train/rehearsal.hpp"

#include <algorithm>

#include "codec/link/packer.hpp"

namespace tightwire {
namespace {

using namespace std::chrono_literals;

/// Runs differ a little, so that the tables do not fit one baseline age alone.
constexpr std::array<Time, 4> one_way_delays{50ms, 55ms, 40ms, 50ms};

/// Captures with made-up or no timing get baselines that are at least this recent.
constexpr std::size_t most_in_flight = 512;

constexpr std::size_t brief_bytes = std::size_t{2} << 20;

struct Sink final : Packer::Outlet, LinkOutput {
  [[nodiscard]] SequenceNumber next_sequence() const noexcept override { return sent + 1; }
  void send_body(Bytes body, Io& /*io*/) override {
    ++sent;
    last_size = body.size();
  }
  void on_packet(Bytes /*packet*/) override {}
  void on_datagram(Bytes /*datagram*/) override {}

  SequenceNumber sent = 0;
  std::size_t last_size = 0;
};

}  // namespace

double Rehearsal::run(const pb::Plan& draft, Observer* observer, bool brief) {
  const std::shared_ptr<const Plan> plan = Plan::load(seal(draft));
  std::size_t bytes = 0;
  for (const auto& [serial, each] : set_.runs()) bytes += each.bytes;
  const std::size_t stride = brief ? (bytes / brief_bytes) | 1 : 1;

  work_.transcoder.observe_coding(observer);
  double total = 0;
  std::size_t index = 0;
  for (const auto& [serial, each] : set_.runs()) {
    if (index++ % stride == 0 && plan->model_of(each.direction) != nullptr)
      run(*plan, each, observer, total);
  }
  return total;
}

void Rehearsal::run(const Plan& plan, const TrainingSet::Run& run, Observer* observer,
                    double& total) {
  Packer packer(&plan, run.direction);
  Sink sink;
  const Time delay = one_way_delays[run.bytes % one_way_delays.size()];
  // The other end sends when this one does, so each way takes until the next datagram.
  const auto newest_arrived_by = [&](std::size_t index, std::size_t from) {
    while (from < index &&
           (run.times[from] + delay <= run.times[index] || index - from > most_in_flight / 2))
      ++from;
    return from;
  };
  std::size_t answers = 0;
  std::size_t acknowledged = 0;
  for (std::size_t i = 0; i < run.datagrams.size(); ++i) {
    answers = newest_arrived_by(i, answers);
    const std::size_t arrived = answers == 0 ? 0 : newest_arrived_by(answers - 1, acknowledged);
    if (arrived > acknowledged) packer.acknowledge(acknowledged + 1, arrived, work_);
    acknowledged = arrived;

    if (observer != nullptr) observer->is_held_out = run.is_held_out(i);
    Io io{work_, sink, run.times[i]};
    const Bytes datagram = run.datagrams[i];
    packer.pack({&datagram, 1}, 0, sink, io);
    if (run.is_held_out(i)) total += static_cast<double>(sink.last_size);
  }
}

}  // namespace tightwire
