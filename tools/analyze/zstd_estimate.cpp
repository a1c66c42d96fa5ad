#include "tools/analyze/zstd_estimate.hpp"

#include <zdict.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include <memory>
#include <numeric>

namespace tightwire {

void ZstdEstimate::add(Bytes datagram) {
  if (datagram.empty() || samples_.size() >= std::size_t{8} << 20) return;
  samples_.insert(samples_.end(), datagram.begin(), datagram.end());
  sizes_.push_back(datagram.size());
}

double ZstdEstimate::ratio() const {
  if (sizes_.empty()) return 1;
  const std::size_t half = sizes_.size() / 2;
  const std::unique_ptr<ZSTD_CCtx, std::size_t (*)(ZSTD_CCtx*)> encoder(ZSTD_createCCtx(),
                                                                        ZSTD_freeCCtx);
  ZSTD_CCtx_setParameter(encoder.get(), ZSTD_c_compressionLevel, 3);
  ZSTD_CCtx_setParameter(encoder.get(), ZSTD_c_format, ZSTD_f_zstd1_magicless);
  ZSTD_CCtx_setParameter(encoder.get(), ZSTD_c_dictIDFlag, 0);
  ByteBuffer dictionary(std::size_t{110} << 10);
  const std::size_t size =
      ZDICT_trainFromBuffer(dictionary.data(), dictionary.size(), samples_.data(), sizes_.data(),
                            static_cast<unsigned>(half));
  // Too few samples give no dictionary, and zstd then does without.
  if (ZDICT_isError(size) == 0) ZSTD_CCtx_loadDictionary(encoder.get(), dictionary.data(), size);

  const std::size_t start = std::accumulate(sizes_.data(), sizes_.data() + half, std::size_t{0});
  std::size_t at = start;
  std::size_t compressed = 0;
  ByteBuffer coded;
  for (const std::size_t length : std::span(sizes_).subspan(half)) {
    coded.resize(ZSTD_compressBound(length));
    compressed += ZSTD_compress2(encoder.get(), coded.data(), coded.size(), &samples_[at], length);
    at += length;
  }
  return static_cast<double>(compressed) / static_cast<double>(at - start);
}

}  // namespace tightwire
