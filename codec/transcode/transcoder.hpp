#pragma once

#include "codec/bits/entropy_kernels.hpp"
#include "codec/transcode/frame_builder.hpp"
#include "codec/transcode/frame_coder.hpp"

namespace tightwire {

/// Datagram to frame to bits, and back. It holds only scratch memory, which it reuses, so one
/// serves all the links and plans of a thread. A result lasts until the next call of the same
/// method.
class Transcoder {
 public:
  explicit Transcoder(InstructionSet set = best_instruction_set());

  /// Gives the greater of the datagram's sizes now and once restored, or nothing if it cannot be
  /// modelled and must travel raw.
  [[nodiscard]] std::optional<std::size_t> scan(const Plan& plan, const DirectionPlan& direction,
                                                Bytes datagram, Frame& frame);

  /// The datagram that a frame stands for, or nothing if it stands for none.
  [[nodiscard]] std::optional<Bytes> write(Frame& frame);

  /// Nothing if the frame is past a limit.
  [[nodiscard]] std::optional<Bytes> encode(const Plan& plan, Frame& frame, const History& history,
                                            Preamble preamble);

  /// Reads a frame of up to `most_cells`, and leaves `bits` after it. False if it makes no sense.
  [[nodiscard]] bool decode(const Plan& plan, const DirectionPlan& direction, BitReader& bits,
                            const History& history, std::size_t most_cells, Frame& frame);

  /// Updates the history's memory for the last frame coded, once that is sent or delivered. Returns
  /// whether it changed.
  bool commit_encoded() { return encoder_.contents.commit(); }
  bool commit_decoded() { return decoder_.contents.commit(); }

  void observe_escapes(EscapeObserver* observer) noexcept { escapes_ = observer; }
  void observe_coding(CodingObserver* observer) noexcept { encoder_.observer = observer; }
  void observe_decoding(DecodingObserver* observer) noexcept { decoder_.observer = observer; }
  [[nodiscard]] CodingObserver* coding_observer() const noexcept { return encoder_.observer; }

  /// Tells the observer of the escapes in a frame that is sent or delivered.
  void report_escapes(const Frame& frame) const {
    if (escapes_ != nullptr && frame.has_exceptions) find_escapes(frame, *escapes_);
  }

 private:
  const EntropyKernels& entropy_;
  Sheets sheets_;
  FrameBuilder builder_;
  FrameCoder<SymbolWriter> encoder_;
  FrameCoder<SymbolReader> decoder_;
  EscapeObserver* escapes_ = nullptr;
  ByteBuffer coded_;
  // NOLINTNEXTLINE(*-avoid-c-arrays): a vector would touch every page.
  std::unique_ptr<std::uint8_t[]> datagram_;
};

}  // namespace tightwire
