#include <google/protobuf/dynamic_message.h>
#include <lz4.h>
#include <zdict.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "tools/bench/methods.hpp"

namespace tightwire {
namespace {

/// A method that takes each datagram by itself.
class Stateless : public Method {
 public:
  explicit Stateless(const Workload& workload) : workload_(workload) {}

  Totals pass(bool check) final {
    Totals totals;
    for (const Flow& flow : workload_.flows) {
      for (const ByteBuffer& datagram : flow.datagrams) {
        const auto [coded, decoded] = round_trip(datagram);
        if (check && !std::ranges::equal(
                         datagram, Bytes(decoded_).first(std::min(decoded, decoded_.size())))) {
          throw std::runtime_error(workload_.name + ": a peer's result differs");
        }
        totals.bytes += coded;
        ++totals.datagrams;
      }
    }
    return totals;
  }

 protected:
  /// The sizes of what it left in `coded_` and `decoded_`.
  virtual std::pair<std::size_t, std::size_t> round_trip(Bytes datagram) = 0;

  ByteBuffer coded_ = ByteBuffer(2 * max_datagram_size);
  ByteBuffer decoded_ = ByteBuffer(max_datagram_size);

 private:
  const Workload& workload_;
};

class Zstd final : public Stateless {
 public:
  explicit Zstd(const Workload& workload) : Stateless(workload) {
    ByteBuffer samples;
    std::vector<std::size_t> sizes;
    for (const Flow& flow : workload.training) {
      for (const ByteBuffer& datagram : flow.datagrams) {
        samples.insert(samples.end(), datagram.begin(), datagram.end());
        sizes.push_back(datagram.size());
      }
    }
    ByteBuffer dictionary(std::size_t{110} << 10);
    const std::size_t size =
        ZDICT_trainFromBuffer(dictionary.data(), dictionary.size(), samples.data(), sizes.data(),
                              static_cast<unsigned>(sizes.size()));
    if (ZDICT_isError(size) != 0)
      throw std::runtime_error(workload.name + ": zstd: " + ZDICT_getErrorName(size));
    ZSTD_CCtx_setParameter(encoder_.get(), ZSTD_c_compressionLevel, 3);
    ZSTD_CCtx_setParameter(encoder_.get(), ZSTD_c_format, ZSTD_f_zstd1_magicless);
    ZSTD_CCtx_setParameter(encoder_.get(), ZSTD_c_dictIDFlag, 0);
    ZSTD_DCtx_setParameter(decoder_.get(), ZSTD_d_format, ZSTD_f_zstd1_magicless);
    ZSTD_CCtx_loadDictionary(encoder_.get(), dictionary.data(), size);
    ZSTD_DCtx_loadDictionary(decoder_.get(), dictionary.data(), size);
  }

 private:
  std::pair<std::size_t, std::size_t> round_trip(Bytes datagram) override {
    const std::size_t size = ZSTD_compress2(encoder_.get(), coded_.data(), coded_.size(),
                                            datagram.data(), datagram.size());
    return {size, ZSTD_decompressDCtx(decoder_.get(), decoded_.data(), decoded_.size(),
                                      coded_.data(), size)};
  }

  std::shared_ptr<ZSTD_CCtx> encoder_{ZSTD_createCCtx(), ZSTD_freeCCtx};
  std::shared_ptr<ZSTD_DCtx> decoder_{ZSTD_createDCtx(), ZSTD_freeDCtx};
};

class Lz4 final : public Stateless {
 public:
  using Stateless::Stateless;

 private:
  std::pair<std::size_t, std::size_t> round_trip(Bytes datagram) override {
    char* const coded = reinterpret_cast<char*>(coded_.data());
    const int size =
        LZ4_compress_default(as_text(datagram).data(), coded, static_cast<int>(datagram.size()),
                             static_cast<int>(coded_.size()));
    return {size, LZ4_decompress_safe(coded, reinterpret_cast<char*>(decoded_.data()), size,
                                      static_cast<int>(decoded_.size()))};
  }
};

class Protobuf final : public Stateless {
 public:
  explicit Protobuf(const Workload& workload)
      : Stateless(workload), message_(factory_.GetPrototype(&message_of(workload))->New()) {}

 private:
  std::pair<std::size_t, std::size_t> round_trip(Bytes datagram) override {
    const bool is_done =
        message_->ParsePartialFromArray(datagram.data(), static_cast<int>(datagram.size())) &&
        message_->SerializePartialToArray(decoded_.data(), static_cast<int>(decoded_.size()));
    return {datagram.size(), is_done ? message_->GetCachedSize() : 0};
  }

  google::protobuf::DynamicMessageFactory factory_;
  std::unique_ptr<google::protobuf::Message> message_;
};

}  // namespace

std::unique_ptr<Method> zstd_method(const Workload& workload) {
  return std::make_unique<Zstd>(workload);
}
std::unique_ptr<Method> lz4_method(const Workload& workload) {
  return std::make_unique<Lz4>(workload);
}
std::unique_ptr<Method> protobuf_method(const Workload& workload) {
  return std::make_unique<Protobuf>(workload);
}

}  // namespace tightwire
