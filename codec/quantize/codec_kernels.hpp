#pragma once

#include "codec/bits/instruction_set.hpp"
#include "codec/quantize/field_codec.hpp"

namespace tightwire {

/// Run codecs that have a kernel. `quantize` sets `doubtful` for each row that the last codec's
/// form for one row must look at, and says whether any codec has such a row.
struct CodecKernels {
  bool (*quantize)(const PlacedCodec* first, const PlacedCodec* last, const CodecColumns& columns,
                   Cell* doubtful);
  void (*restore)(const PlacedCodec* first, const PlacedCodec* last, const CodecColumns& columns);
};

TIGHTWIRE_DECLARE_KERNELS(CodecKernels, codec_kernels)

}  // namespace tightwire
