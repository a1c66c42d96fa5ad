#include <google/protobuf/dynamic_message.h>
#include <lz4.h>

#include "tools/analyze/trained_zstd.hpp"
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

TrainedZstd zstd_trained_on(const Workload& workload) {
  ByteBuffer samples;
  std::vector<std::size_t> sizes;
  for (const Flow& flow : workload.training) {
    for (const ByteBuffer& datagram : flow.datagrams) {
      samples.insert(samples.end(), datagram.begin(), datagram.end());
      sizes.push_back(datagram.size());
    }
  }
  return {samples, sizes};
}

class Zstd final : public Stateless {
 public:
  explicit Zstd(const Workload& workload) : Stateless(workload), zstd_(zstd_trained_on(workload)) {
    if (!zstd_.has_dictionary())
      throw std::runtime_error(workload.name + ": zstd cannot make a dictionary");
  }

 private:
  std::pair<std::size_t, std::size_t> round_trip(Bytes datagram) override {
    const std::size_t size = zstd_.compress(datagram, coded_);
    return {size, zstd_.decompress(Bytes(coded_).first(size), decoded_)};
  }

  TrainedZstd zstd_;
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
