#pragma once

#include "codec/quantize/codec_kernels.hpp"

namespace tightwire {

/// Runs any codec but `common_text` over columns, with a kernel where there is one.
class Quantizer {
 public:
  explicit Quantizer(InstructionSet set = best_instruction_set()) noexcept
      : kernels_(codec_kernels_for(set)) {}

  /// Writes every row's codes. Returns whether any row misses the rule; only then is `missed`,
  /// which has room for a stride, filled with a flag for each row.
  [[nodiscard]] bool quantize(const FieldCodec& codec, const CodecColumns& columns,
                              Cell* missed) const noexcept;

  /// Writes every row's values. A `common` codec leaves the rows that differ from it alone.
  void restore(const FieldCodec& codec, const CodecColumns& columns) const noexcept;

  /// The same for many codecs that have kernels, in one call. If `quantize_all` returns false, each
  /// must go through `quantize` after all. `scratch` has room for a stride.
  [[nodiscard]] bool quantize_all(std::span<const PlacedCodec> codecs, const CodecColumns& table,
                                  Cell* scratch) const noexcept {
    return codecs.empty() ||
           !kernels_.quantize(codecs.data(), codecs.data() + codecs.size(), table, scratch);
  }
  void restore_all(std::span<const PlacedCodec> codecs, const CodecColumns& table) const noexcept {
    if (!codecs.empty()) kernels_.restore(codecs.data(), codecs.data() + codecs.size(), table);
  }

 private:
  const CodecKernels& kernels_;
};

}  // namespace tightwire
