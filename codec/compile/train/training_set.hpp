#pragma once

#include <map>

#include "codec/link/io.hpp"

namespace tightwire {

/// An even sample of captured traffic, of bounded size however much is added.
class TrainingSet {
 public:
  /// Consecutive datagrams of one flow.
  struct Run {
    Direction direction;
    std::vector<Time> times{};
    std::vector<ByteBuffer> datagrams{};
    std::size_t bytes = 0;

    /// The last quarter is kept out of every fit, and judges it.
    [[nodiscard]] bool is_held_out(std::size_t index) const noexcept {
      return 4 * index >= 3 * datagrams.size();
    }
  };

  void add(std::uint64_t flow, Direction direction, Time time, Bytes datagram);

  /// In the order that they began.
  [[nodiscard]] const std::map<std::uint64_t, Run>& runs() const noexcept { return runs_; }

  std::vector<std::uint64_t> fingerprints;  ///< One for each capture.

 private:
  struct OpenRun {
    std::uint64_t serial = 0;
    std::size_t count = 0;
    std::size_t bytes = 0;
  };

  [[nodiscard]] bool is_sampled(std::uint64_t serial) const noexcept;

  std::map<std::uint64_t, Run> runs_;  ///< By serial number.
  std::map<std::pair<std::uint64_t, Direction>, OpenRun> open_;
  std::uint64_t next_serial_ = 0;
  unsigned halvings_ = 0;
  std::size_t weight_ = 0;
};

}  // namespace tightwire
