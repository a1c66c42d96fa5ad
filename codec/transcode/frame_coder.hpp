#pragma once

#include "codec/transcode/content_coder.hpp"
#include "codec/transcode/observer.hpp"
#include "codec/transcode/pairing.hpp"

namespace tightwire {

/// What a datagram is coded against.
struct History {
  const Frame* baseline = nullptr;
  std::uint64_t age = 0;  ///< Of the baseline, in packets.
  Memory* memory = nullptr;
  SequenceNumber packet = 0;
};

/// Codes a frame against a baseline (spec, "Coding a frame"). With a `SymbolWriter` it reads the
/// frame's values, with a `SymbolReader` it builds them; either way it fills in the frame's
/// history.
template <class Stream>
class FrameCoder {
 public:
  explicit FrameCoder(InstructionSet set) noexcept : kernels_(column_kernels_for(set)) {}

  /// False past a limit or, when reading, for a stream that makes no sense. A reader's frame must
  /// hold the root's table alone, and is refused once it costs more than `most_cells`.
  [[nodiscard]] bool code(const Plan& plan, Frame& frame, const History& history,
                          std::size_t most_cells);

  Stream stream;
  ContentCoder contents;
  std::conditional_t<Stream::encodes, CodingObserver, DecodingObserver>* observer = nullptr;

 private:
  struct Pace {
    double elapsed, ratio;
  };

  [[nodiscard]] bool code_table(std::uint32_t index, const Pace& pace);
  [[nodiscard]] bool code_lanes(const LaneModel* first, const LaneModel* last,
                                const TableView& view);
  [[nodiscard]] bool code_text_lane(const Table& table, const LaneModel& model, TableView& view);
  void read_clock(Table& table, TableView& view) const noexcept;
  [[nodiscard]] bool add_children(const Plan& plan, std::uint32_t index, std::size_t most_cells);
  void report(const Node& node, std::uint32_t lane);

  const ColumnKernels& kernels_;
  Pairing pairing_;
  std::vector<Pace> paces_;
  std::vector<Cell> classes_;
  Frame* frame_ = nullptr;
  const Frame* baseline_ = nullptr;
  std::size_t text_size_ = 0;
  std::size_t reported_ = 0;
  bool failed_ = false;
};

}  // namespace tightwire
