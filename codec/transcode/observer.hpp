#pragma once

#include "codec/transcode/column_kernels.hpp"
#include "codec/transcode/frame.hpp"

namespace tightwire {

/// Hears of each value that missed its codec, as a datagram is encoded or decoded.
class EscapeObserver {
 public:
  virtual ~EscapeObserver() = default;
  virtual void on_escape(const Node& node, const BoundCodec& codec) = 0;
};

/// Hears where the encoder's bits go. With none, the encoder pays one test for each column.
class CodingObserver {
 public:
  virtual ~CodingObserver() = default;

  /// A run of tokens: those of one lane, or with `none` those that pair rows or flag exceptions.
  virtual void on_tokens(const Node& node, std::uint32_t lane, std::span<const Cell> tokens) = 0;

  /// A table has been coded. `view` holds its baseline, row for row.
  virtual void on_table(const Frame& /*frame*/, const Table& /*table*/, const TableView& /*view*/) {
  }

  /// Whether all that was reported since the last call is sent. If not, the datagram goes raw or is
  /// coded again for another packet.
  virtual void on_outcome(bool /*sent*/) {}
};

/// Hears where a decoder's bits went.
class DecodingObserver {
 public:
  virtual ~DecodingObserver() = default;

  /// A frame starts, with the decoder at its first symbol.
  virtual void on_start(const EntropyDecoder& decoder) = 0;

  /// The decoder has passed one lane, or with `none` the symbols that pair rows or flag exceptions.
  virtual void on_read(const Node& node, std::uint32_t lane, const EntropyDecoder& decoder) = 0;
};

}  // namespace tightwire
