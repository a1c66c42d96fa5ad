#pragma once

#include "codec/bits/entropy.hpp"
#include "codec/bits/instruction_set.hpp"

namespace tightwire {

/// Up to 56 plain bits that go in front of the entropy-coded ones.
struct Preamble {
  std::uint64_t bits = 0;
  unsigned count = 0;
};

/// The scratch that `write` needs for this many tokens.
[[gnu::always_inline]] constexpr std::size_t coded_size_bound(std::size_t tokens) noexcept {
  return tokens * 6 + 32;
}

struct EntropyKernels {
  struct Written {
    const std::uint8_t* data;
    std::size_t size;
  };

  /// Codes the preamble and the tokens, padded with zeros to a whole byte, somewhere in `scratch`.
  Written (*write)(const EntropyModel& model, Preamble preamble, const Cell* tokens,
                   const Cell* extras, std::size_t count, std::uint8_t* scratch);
};

TIGHTWIRE_DECLARE_KERNELS(EntropyKernels, entropy_kernels)

}  // namespace tightwire
