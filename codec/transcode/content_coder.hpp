#pragma once

#include "codec/transcode/frame.hpp"
#include "codec/transcode/memory.hpp"
#include "codec/transcode/symbol_stream.hpp"

namespace tightwire {

/// Codes what the kernels cannot: texts, and wide values from the link's memory (spec, "Texts").
class ContentCoder {
 public:
  /// `memory` is null for a datagram with no baseline, which neither recalls nor remembers.
  void start(Memory* memory, SequenceNumber now) noexcept {
    memory_ = memory;
    now_ = now;
    to_remember_.clear();
  }

  /// Codes one text, which a reader fills in. `old` is its counterpart in the baseline. Returns how
  /// it went, or nothing if the stream makes no sense.
  template <class Stream>
  [[nodiscard]] std::optional<TextMode> code_text(Stream& stream, const Lane& lane,
                                                  std::span<std::uint8_t> text, Bytes old);

  /// Turns the token and the extra bits of a large residual into `recall` or `remember`, if it can.
  void write_word(Cell value, Cell& token, Cell& extra);

  /// Reads the value that follows such a symbol.
  [[nodiscard]] std::optional<Cell> read_word(SymbolReader& stream, Cell symbol);

  /// Stores what the datagram asked to have remembered, now that it is sent or delivered. Returns
  /// whether there was anything.
  bool commit();

 private:
  /// What the encoder chose for a text, and the numbers that follow the mode.
  struct Choice {
    TextMode mode = TextMode::literal;
    Cell index = 0;
    Cell prefix = 0;
    Cell suffix = 0;
    bool remember = false;
  };

  [[nodiscard]] bool may_remember(const Lane& lane, std::size_t size) const noexcept {
    return memory_ != nullptr && lane.model.recall && size >= Memory::shortest &&
           size <= Memory::longest;
  }
  [[nodiscard]] Choice choose(const Lane& lane, Bytes text, Bytes old);
  void remember_later(Bytes value);

  Memory* memory_ = nullptr;
  SequenceNumber now_ = 0;
  ByteBuffer to_remember_;  ///< Each value after a byte with its size.
};

}  // namespace tightwire
