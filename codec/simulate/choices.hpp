#pragma once

#include "codec/bits/siphash.hpp"

namespace tightwire {

/// The decisions behind generated input: a fuzzer's bytes while they last, and then a seeded
/// stream. The same on every machine.
class Choices {
 public:
  explicit Choices(std::uint64_t seed, Bytes given = {}) noexcept : seed_(seed), given_(given) {}

  [[nodiscard]] std::uint64_t bits(std::size_t size = 8) noexcept {
    if (given_.size() < size) return siphash({seed_, 0}, count_++, {}) >> (64 - 8 * size);
    const std::uint64_t value = load_little(given_.data(), size);
    given_ = given_.subspan(size);
    return value;
  }

  [[nodiscard]] std::size_t below(std::size_t count) noexcept {
    return bits(count <= 256 ? 1 : 4) % count;
  }
  [[nodiscard]] bool one_in(std::size_t count) noexcept { return below(count) == count - 1; }

  template <class T>
  [[nodiscard]] T among(std::initializer_list<T> options) {
    return options.begin()[below(options.size())];
  }

  [[nodiscard]] ByteBuffer bytes(std::size_t count) {
    ByteBuffer result(count);
    for (std::uint8_t& byte : result) byte = static_cast<std::uint8_t>(bits(1));
    return result;
  }

  [[nodiscard]] Bytes rest() const noexcept { return given_; }

 private:
  std::uint64_t seed_;
  std::uint64_t count_ = 0;
  Bytes given_;
};

}  // namespace tightwire
