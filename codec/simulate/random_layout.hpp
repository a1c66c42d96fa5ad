#pragma once

#include <string>

#include "codec/simulate/promises.hpp"

namespace tightwire {

/// Parts of every kind in any order, which the compiler may refuse. Unlike `RandomFraming` it
/// cannot read its datagrams, so it serves lossless plans only.
class RandomLayout {
 public:
  explicit RandomLayout(Choices& choices);

  /// Throws an `InputError` if the compiler refuses it.
  [[nodiscard]] Game compile() const;

  /// One that often fits.
  [[nodiscard]] ByteBuffer datagram(Choices& choices) const { return write(0, 40, choices); }

 private:
  enum class Kind : std::uint8_t { number, bytes, message, layout, choice, repeat, align, pad_to };

  struct Part {
    Kind kind = Kind::number;
    RandomFraming::Number number{};
    std::optional<std::size_t> length{};    ///< The part that gives its size.
    std::optional<std::size_t> selector{};  ///< The part that gives its case or its count.
    std::size_t size = 0;                   ///< A fixed size, if not 0.
    bool includes_header = false;
    std::size_t most = ~std::size_t{0};  ///< Of a number's values.
  };

  [[nodiscard]] std::string text_of(std::size_t layout, std::size_t index) const;
  [[nodiscard]] ByteBuffer write(std::size_t layout, std::size_t room, Choices& choices) const;

  std::array<std::vector<Part>, 3> layouts_;  ///< Each holds the next.
};

}  // namespace tightwire
