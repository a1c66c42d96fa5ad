#pragma once

#include "codec/compile/compile.hpp"

namespace tightwire {

/// The datagrams of one client in one direction.
struct Flow {
  std::vector<Time> times;
  std::vector<ByteBuffer> datagrams;
};

/// A profile, traffic to train on, and other traffic to measure.
struct Workload {
  std::string name;
  std::shared_ptr<const Profile> profile;
  Direction direction = Direction::to_client;
  std::vector<Flow> training{};
  std::vector<Flow> flows{};
  std::shared_ptr<const Plan> plan{};
};

/// The flows of a capture that go one way.
[[nodiscard]] std::vector<Flow> read_flows(const std::filesystem::path& capture,
                                           std::uint16_t server_port, Direction direction);

/// One for each profile that lies beside a `train.pcap` and an `eval.pcap`, in a folder of
/// `corpus`.
[[nodiscard]] std::vector<Workload> corpus_workloads(const std::filesystem::path& corpus);

/// Tiny, huge, textual and random traffic, made up here.
[[nodiscard]] std::vector<Workload> synthetic_workloads();

[[nodiscard]] const MessageType& message_of(const Workload& workload);

void add_flows(TrainingSet& traffic, std::span<const Flow> flows, Direction direction);
void train(Workload& workload);

}  // namespace tightwire
