#include "tools/analyze/trained_zstd.hpp"

#include <zdict.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

namespace tightwire {

TrainedZstd::TrainedZstd(Bytes samples, std::span<const std::size_t> sizes)
    : encoder_(ZSTD_createCCtx(), ZSTD_freeCCtx), decoder_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
  ZSTD_CCtx_setParameter(encoder_.get(), ZSTD_c_compressionLevel, 3);
  ZSTD_CCtx_setParameter(encoder_.get(), ZSTD_c_format, ZSTD_f_zstd1_magicless);
  ZSTD_CCtx_setParameter(encoder_.get(), ZSTD_c_dictIDFlag, 0);
  ZSTD_DCtx_setParameter(decoder_.get(), ZSTD_d_format, ZSTD_f_zstd1_magicless);
  ByteBuffer dictionary(std::size_t{110} << 10);
  const std::size_t size =
      ZDICT_trainFromBuffer(dictionary.data(), dictionary.size(), samples.data(), sizes.data(),
                            static_cast<unsigned>(sizes.size()));
  has_dictionary_ = ZDICT_isError(size) == 0;
  if (!has_dictionary_) return;
  ZSTD_CCtx_loadDictionary(encoder_.get(), dictionary.data(), size);
  ZSTD_DCtx_loadDictionary(decoder_.get(), dictionary.data(), size);
}

std::size_t TrainedZstd::compress(Bytes datagram, std::span<std::uint8_t> to) noexcept {
  return ZSTD_compress2(encoder_.get(), to.data(), to.size(), datagram.data(), datagram.size());
}

std::size_t TrainedZstd::decompress(Bytes coded, std::span<std::uint8_t> to) noexcept {
  return ZSTD_decompressDCtx(decoder_.get(), to.data(), to.size(), coded.data(), coded.size());
}

}  // namespace tightwire
