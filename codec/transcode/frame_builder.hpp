#pragma once

#include "codec/quantize/quantizer.hpp"
#include "codec/transcode/observer.hpp"
#include "codec/transcode/sheets.hpp"

namespace tightwire {

/// Tells `observer` of each escape among a frame's exceptions.
void find_escapes(const Frame& frame, EscapeObserver& observer);

/// Turns scanned sheets into a frame by running their codecs, and a frame back into sheets.
class FrameBuilder {
 public:
  explicit FrameBuilder(InstructionSet set) : quantizer_(set) {}

  /// False past a limit. `frame` holds the scanned texts and no table yet.
  [[nodiscard]] bool build(const Plan& plan, Sheets& sheets, Frame& frame);

  /// False if the frame's exceptions make no sense, or no datagram could hold its common texts.
  /// May add texts to `frame`.
  [[nodiscard]] bool unfold(Frame& frame, Sheets& sheets);

 private:
  void quantize(Sheets& sheets, Sheet& sheet, Frame& frame);
  void quantize(Sheets& sheets, Sheet& sheet, std::uint32_t index, Frame& frame);
  [[nodiscard]] bool quantize_rotation(const BoundCodec& bound, const Sheet& sheet, Cell* missed);
  [[nodiscard]] bool add_exceptions(const Plan& plan, Sheets& sheets, Frame& frame);
  /// False if common texts take the frame's past `most_text` bytes.
  [[nodiscard]] bool restore(Sheet& sheet, Frame& frame, std::size_t most_text) const;

  Quantizer quantizer_;
  std::vector<Cell> missed_;
  std::vector<Cell> round_trip_;
  std::vector<std::uint32_t> sheet_of_table_;
};

}  // namespace tightwire
