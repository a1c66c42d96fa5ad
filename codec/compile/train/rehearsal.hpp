#pragma once

#include "codec/compile/build/draft.hpp"
#include "codec/compile/train/training_set.hpp"

namespace tightwire {

/// Runs the real encoder over a training set, as a link with a usual round trip would.
class Rehearsal {
 public:
  class Observer : public CodingObserver {
   public:
    void on_tokens(const Node& /*node*/, std::uint32_t /*lane*/,
                   std::span<const Cell> /*tokens*/) override {}

    bool is_held_out = false;  ///< Of the datagram being coded.
  };

  explicit Rehearsal(const TrainingSet& set) : set_(set) {}

  /// Returns the bytes of the held-out datagrams. With `brief`, it takes only a few megabytes from
  /// across the set.
  double run(const pb::Plan& plan, Observer* observer = nullptr, bool brief = false);

  [[nodiscard]] const TrainingSet& set() const noexcept { return set_; }

 private:
  void run(const Plan& plan, const TrainingSet::Run& run, Observer* observer, double& total);

  const TrainingSet& set_;
  Workspace work_;
};

}  // namespace tightwire
