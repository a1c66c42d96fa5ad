#include "codec/transcode/transcoder.hpp"

#include "codec/transcode/layout_scanner.hpp"
#include "codec/transcode/layout_writer.hpp"

namespace tightwire {

Transcoder::Transcoder(InstructionSet set)
    : entropy_(entropy_kernels_for(set)),
      builder_(set),
      encoder_(set),
      decoder_(set),
      datagram_(new std::uint8_t[datagram_buffer_size]) {}

std::optional<std::size_t> Transcoder::scan(const Plan& plan, const DirectionPlan& direction,
                                            Bytes datagram, Frame& frame) {
  frame.clear();
  if (!scan_datagram(plan, plan.nodes[direction.root], datagram, sheets_, frame) ||
      !builder_.build(plan, sheets_, frame)) {
    return std::nullopt;
  }
  const bool did_overrun = sheets_.overruns_padding;
  const std::optional<Bytes> restored = direction.may_grow ? write(frame) : datagram;
  // A game whose records all fit their padding may read them as slots of that size.
  if (!restored || (sheets_.overruns_padding && !did_overrun)) return std::nullopt;
  return std::max(datagram.size(), restored->size());
}

std::optional<Bytes> Transcoder::write(Frame& frame) {
  if (!builder_.unfold(frame, sheets_)) return std::nullopt;
  return write_datagram(sheets_, frame, datagram_.get());
}

std::optional<Bytes> Transcoder::encode(const Plan& plan, Frame& frame, const History& history,
                                        Preamble preamble) {
  SymbolWriter& symbols = encoder_.stream;
  symbols.clear();
  if (!encoder_.code(plan, frame, history, max_cells)) return std::nullopt;
  const auto [data, size] =
      entropy_.write(plan.entropy(), preamble, symbols.tokens(), symbols.extras(), symbols.size(),
                     room_for(coded_, coded_size_bound(symbols.size())));
  return Bytes(data, size);
}

bool Transcoder::decode(const Plan& plan, const DirectionPlan& direction, BitReader& bits,
                        const History& history, std::size_t most_cells, Frame& frame) {
  SymbolReader& symbols = decoder_.stream;
  symbols.model = plan.entropy();
  symbols.decoder.state = bits.read(state_bits);
  symbols.decoder.bits = bits;
  if (decoder_.observer != nullptr) decoder_.observer->on_start(symbols.decoder);
  frame.clear();
  if (!frame.add_table(plan.nodes[direction.root], 1, none, 0) || frame.cost() > most_cells ||
      !decoder_.code(plan, frame, history, most_cells)) {
    return false;
  }
  bits = symbols.decoder.bits;
  return symbols.decoder.state == 0 && !bits.overran();
}

}  // namespace tightwire
