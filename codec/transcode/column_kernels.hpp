#pragma once

// Prediction and contexts for one lane of one table (spec, "Coding a lane").

#include "codec/bits/instruction_set.hpp"
#include "codec/transcode/frame.hpp"

namespace tightwire {

/// A table beside its baseline, which has been brought into the same rows.
struct TableView {
  Cell* values;
  Cell* trends;
  std::uint8_t* states;
  const Cell* base_values;
  const Cell* base_trends;
  const std::uint8_t* base_states;
  std::size_t rows;
  std::size_t stride;
  double elapsed;  ///< From the baseline to this table.
  double ratio;    ///< Of `elapsed` to the baseline's own.
};

/// Gives the value for a `recall` or a `remember` symbol, from the bits that follow it.
struct WordSource {
  void* self;
  Cell (*read)(void* self, Cell symbol);
};

/// Both fill in the lane's trends and states, and return whether any value differs from the
/// baseline's. Token buffers need room for a stride.
struct ColumnKernels {
  bool (*encode)(const LaneModel& model, std::size_t lane, const TableView& view, Cell* tokens,
                 Cell* extras);
  bool (*decode)(const LaneModel& model, std::size_t lane, const TableView& view,
                 const EntropyModel& entropy, EntropyDecoder& decoder, const WordSource& words);
};

TIGHTWIRE_DECLARE_KERNELS(ColumnKernels, column_kernels)

}  // namespace tightwire
