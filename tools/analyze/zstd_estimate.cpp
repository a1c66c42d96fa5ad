#include "tools/analyze/zstd_estimate.hpp"

#include <numeric>

#include "codec/plan/limits.hpp"
#include "tools/analyze/trained_zstd.hpp"

namespace tightwire {

void ZstdEstimate::add(Bytes datagram) {
  if (datagram.empty() || samples_.size() >= std::size_t{8} << 20) return;
  samples_.insert(samples_.end(), datagram.begin(), datagram.end());
  sizes_.push_back(datagram.size());
}

double ZstdEstimate::ratio() const {
  if (sizes_.empty()) return 1;
  const std::size_t half = sizes_.size() / 2;
  TrainedZstd zstd(samples_, std::span(sizes_).first(half));
  const std::size_t start = std::accumulate(sizes_.data(), sizes_.data() + half, std::size_t{0});
  std::size_t at = start;
  std::size_t compressed = 0;
  ByteBuffer coded(2 * max_datagram_size);
  for (const std::size_t length : std::span(sizes_).subspan(half)) {
    compressed += zstd.compress(Bytes(samples_).subspan(at, length), coded);
    at += length;
  }
  return static_cast<double>(compressed) / static_cast<double>(at - start);
}

}  // namespace tightwire
