#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "codec/bits/instruction_set.hpp"

namespace tightwire {

/// An implementation under test (docs/adapter-protocol.md).
class Adapter {
 public:
  /// It crashed, hung or broke the protocol. The next request starts it afresh.
  class Failure : public std::runtime_error {
   public:
    using std::runtime_error::runtime_error;
  };

  virtual ~Adapter() = default;
  [[nodiscard]] virtual std::string ask(const std::string& request) = 0;
};

/// The words of a request or an answer.
[[nodiscard]] std::vector<std::string_view> split_words(std::string_view line);

/// This program's own codec. A request that makes no sense gets `unsupported`.
[[nodiscard]] std::unique_ptr<Adapter> make_builtin_adapter(
    InstructionSet set = best_instruction_set());

}  // namespace tightwire
