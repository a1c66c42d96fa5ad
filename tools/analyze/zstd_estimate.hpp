#pragma once

#include "codec/bits/bytes.hpp"

namespace tightwire {

/// What zstd -3 with a trained dictionary makes of one direction's datagrams, each by itself.
class ZstdEstimate {
 public:
  /// Keeps only the first few megabytes.
  void add(Bytes datagram);

  /// Compressed over original size. The dictionary learns from the first half of what was kept and
  /// is measured on the second, so it has not seen what it compresses.
  [[nodiscard]] double ratio() const;

 private:
  ByteBuffer samples_;
  std::vector<std::size_t> sizes_;
};

}  // namespace tightwire
