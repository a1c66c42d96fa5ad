#pragma once

#include "codec/bits/instruction_set.hpp"
#include "codec/quantize/field_codec.hpp"

namespace tightwire {

/// Whole-column forms of the codecs that carry most traffic, for `float` fields. A quantizer sets
/// `doubtful` for each row that the codec for one row must look at, and says whether there are any.
struct CodecKernels {
  using Quantize = bool (*)(const FieldCodec&, const CodecColumns&, Cell* doubtful);
  using Restore = void (*)(const FieldCodec&, const CodecColumns&);

  Quantize quantize_fixed;
  Restore restore_fixed;
  Quantize quantize_grid;
  Restore restore_grid;
  Quantize quantize_smallest_three;
  Restore restore_smallest_three;
};

TIGHTWIRE_DECLARE_KERNELS(CodecKernels, codec_kernels)

}  // namespace tightwire
