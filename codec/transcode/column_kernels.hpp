#pragma once

// Prediction and contexts for the lanes of one table (spec, "Coding a lane").

#include "codec/bits/instruction_set.hpp"
#include "codec/transcode/frame.hpp"

namespace tightwire {

/// After this many baselines without a change, one symbol stands for a whole lane.
inline constexpr Cell calm_after = 3;
/// And after this many, one symbol stands for all such lanes of a table.
inline constexpr Cell very_calm_after = 12;

/// A table beside its baseline, which has been brought into the same rows.
struct TableView {
  Cell* values;
  Cell* trends;
  std::uint8_t* states;
  std::uint8_t* calm;
  Cell* classes;  ///< Scratch: the states' classes, which are known sooner than the rest of them.
  const Cell* base_values;
  const Cell* base_trends;
  const std::uint8_t* base_states;
  const std::uint8_t* base_calm;  ///< Null unless every row has a counterpart.
  std::size_t rows;
  std::size_t stride;
  double elapsed;     ///< From the baseline to this table.
  double ratio;       ///< Of `elapsed` to the baseline's own.
  bool is_settled;    ///< No very calm lane has changed.
  bool texts_differ;  ///< For the encoder: the lane is not unchanged, whatever its lengths.
};

/// Needs room for a stride and one more token for each lane.
struct TokenSink {
  Cell* tokens;
  Cell* extras;
  void* self;
  /// May turn a large residual's token into `recall` or `remember`.
  void (*write_word)(void* self, Cell value, Cell& token, Cell& extra);
};

struct TokenSource {
  EntropyModel model;
  EntropyDecoder& decoder;
  void* self;
  /// Gives the value for `recall` or `remember` from the bits that follow, and notes any other
  /// symbol as a fault.
  Cell (*read_word)(void* self, Cell symbol);
};

/// Both code a run of lanes and fill in their history. They return whether the last lane was sent
/// as unchanged, with one symbol.
struct ColumnKernels {
  bool (*encode)(const LaneModel* first, const LaneModel* last, const TableView& view,
                 TokenSink& sink);
  bool (*decode)(const LaneModel* first, const LaneModel* last, const TableView& view,
                 const TokenSource& source);
};

TIGHTWIRE_DECLARE_KERNELS(ColumnKernels, column_kernels)

}  // namespace tightwire
