#pragma once

#include <memory>

#include "codec/bits/bytes.hpp"

// NOLINTBEGIN(readability-identifier-naming): zstd's names.
struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;
// NOLINTEND(readability-identifier-naming)

namespace tightwire {

/// The peer that Tightwire is measured against: zstd -3 with a dictionary, and its shortest frames.
class TrainedZstd {
 public:
  /// `samples` holds datagrams of these `sizes`, end to end. Too few give no dictionary.
  TrainedZstd(Bytes samples, std::span<const std::size_t> sizes);

  /// Both return the size of what they wrote. `to` needs room for twice a datagram.
  std::size_t compress(Bytes datagram, std::span<std::uint8_t> to) noexcept;
  std::size_t decompress(Bytes coded, std::span<std::uint8_t> to) noexcept;

  [[nodiscard]] bool has_dictionary() const noexcept { return has_dictionary_; }

 private:
  std::shared_ptr<ZSTD_CCtx_s> encoder_;
  std::shared_ptr<ZSTD_DCtx_s> decoder_;
  bool has_dictionary_ = false;
};

}  // namespace tightwire
