#pragma once

#include <algorithm>
#include <bitset>

#include "codec/transcode/memory.hpp"

namespace tightwire {

/// Which of the newest packets have arrived, and which of those were kept whole.
class ReceiveWindow {
 public:
  /// How far behind the highest a packet may be, and still be delivered.
  static constexpr SequenceNumber reach = 64;

  [[nodiscard]] SequenceNumber highest() const noexcept { return highest_; }

  [[nodiscard]] bool is_late(SequenceNumber number) const noexcept {
    return number + reach < highest_;
  }

  /// For a number that is not late.
  [[nodiscard]] bool has(SequenceNumber number) const noexcept {
    return number <= highest_ &&
           (number == highest_ || (missing_ >> (highest_ - number - 1) & 1) == 0);
  }

  void add(SequenceNumber number) noexcept {
    if (number < highest_) {
      missing_ &= ~(std::uint64_t{1} << (highest_ - number - 1));
      return;
    }
    const SequenceNumber skipped = number - highest_ - 1;
    missing_ = skipped >= reach
                   ? ~std::uint64_t{0}
                   : missing_ << 1 << skipped | low_bits(static_cast<unsigned>(skipped));
    kept_ <<= std::min<SequenceNumber>(skipped + 1, kept_.size());
    highest_ = number;
  }

  void mark_kept(SequenceNumber number) noexcept {
    if (highest_ - number < kept_.size()) kept_[highest_ - number] = true;
  }

  /// How many packets right before `number` were all kept.
  [[nodiscard]] unsigned run_before(SequenceNumber number) const noexcept {
    unsigned run = 0;
    for (SequenceNumber at = highest_ - number + 1; at < kept_.size() && kept_[at]; ++at) ++run;
    return run;
  }

  /// Whether a packet strictly between two numbers may still be delivered.
  [[nodiscard]] bool awaits_any_between(SequenceNumber after,
                                        SequenceNumber before) const noexcept {
    const auto newer_than = [&](SequenceNumber number) {
      const SequenceNumber count = highest_ - std::min(number + 1, highest_);
      return count >= reach ? ~std::uint64_t{0} : low_bits(static_cast<unsigned>(count));
    };
    return (missing_ & newer_than(after) & ~newer_than(before - 1)) != 0;
  }

 private:
  SequenceNumber highest_ = 0;
  std::uint64_t missing_ = 0;  ///< Bit `i` stands for `highest_ - 1 - i`.
  std::bitset<128> kept_;      ///< Bit `i` stands for `highest_ - i`.
};

}  // namespace tightwire
