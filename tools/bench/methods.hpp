#pragma once

#include "tools/bench/workload.hpp"

namespace tightwire {

/// One way to carry a workload.
class Method {
 public:
  struct Totals {
    std::size_t datagrams = 0;
    std::size_t bytes = 0;
    std::size_t memory = 0;  ///< The most that one end of a link held, when checking.
  };

  virtual ~Method() = default;

  /// Encodes and decodes a stretch of the workload. With `check`, throws if any result is wrong.
  virtual Totals pass(bool check) = 0;
};

/// Through both ends of `links` links that take turns, with a round trip of 100 ms. The time
/// includes an acknowledgement for each datagram; the bytes are those of the forward packets.
[[nodiscard]] std::unique_ptr<Method> tightwire_method(const Workload& workload, std::size_t links);

/// One link, with the client's end behind the interfaces that games call.
[[nodiscard]] std::unique_ptr<Method> c_interface_method(const Workload& workload);
[[nodiscard]] std::unique_ptr<Method> cpp_interface_method(const Workload& workload);

/// Level 3, with a dictionary of 110 KiB trained on the workload and no magic number.
[[nodiscard]] std::unique_ptr<Method> zstd_method(const Workload& workload);
[[nodiscard]] std::unique_ptr<Method> lz4_method(const Workload& workload);

/// Parses and serializes a dynamic message, which is what a program can do without the game's code.
[[nodiscard]] std::unique_ptr<Method> protobuf_method(const Workload& workload);

}  // namespace tightwire
