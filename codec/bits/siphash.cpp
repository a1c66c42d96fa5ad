#include "codec/bits/siphash.hpp"

namespace tightwire {
namespace {

class SipState {
 public:
  explicit SipState(const Key& key) noexcept
      : a_(key[0] ^ 0x736f6d6570736575),
        b_(key[1] ^ 0x646f72616e646f6d),
        c_(key[0] ^ 0x6c7967656e657261),
        d_(key[1] ^ 0x7465646279746573) {}

  void absorb(std::uint64_t word) noexcept {
    d_ ^= word;
    round();
    round();
    a_ ^= word;
  }

  std::uint64_t finish() noexcept {
    c_ ^= 0xFF;
    for (int i = 0; i < 4; ++i) round();
    return a_ ^ b_ ^ c_ ^ d_;
  }

 private:
  void round() noexcept {
    a_ += b_;
    c_ += d_;
    b_ = std::rotl(b_, 13) ^ a_;
    d_ = std::rotl(d_, 16) ^ c_;
    a_ = std::rotl(a_, 32) + d_;
    c_ += b_;
    b_ = std::rotl(b_, 17) ^ c_;
    d_ = std::rotl(d_, 21) ^ a_;
    c_ = std::rotl(c_, 32);
  }

  std::uint64_t a_, b_, c_, d_;
};

}  // namespace

std::uint64_t siphash(const Key& key, std::uint64_t first, Bytes rest) noexcept {
  SipState state(key);
  state.absorb(first);
  const std::size_t size = rest.size();
  for (std::size_t at = 0; at + 8 <= size; at += 8) state.absorb(load<std::uint64_t>(&rest[at]));
  // One overlapping load takes the tail without a loop whose length the CPU must guess.
  const std::uint64_t tail = size >= 8
                                 ? load<std::uint64_t>(&rest[size - 8]) >> 1 >> (63 - size % 8 * 8)
                                 : load_little(rest.data(), size);
  state.absorb(tail | std::uint64_t{size + 8} << 56);
  return state.finish();
}

}  // namespace tightwire
