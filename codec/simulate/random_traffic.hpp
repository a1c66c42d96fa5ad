#pragma once

#include <set>

#include "codec/simulate/random_game.hpp"

namespace tightwire {

/// A game's datagrams, tick by tick. Most values drift or stand still, and now and then one jumps
/// to an edge of its type. A `payload` or an `Any` holds an `Inner`, if the schema has one.
class RandomTraffic {
 public:
  /// With `is_odd`, messages also have unknown, repeated, misplaced and overlong fields.
  RandomTraffic(const Game& game, Choices& choices, bool is_odd)
      : game_(game), choices_(choices), is_odd_(is_odd), world_(choices.bits()) {}

  [[nodiscard]] ByteBuffer next();
  [[nodiscard]] std::vector<ByteBuffer> next(std::size_t count);

  /// The wide numbers that have recurred so far, as a session's token would.
  [[nodiscard]] const std::set<std::uint64_t>& tokens() const noexcept { return tokens_; }

 private:
  /// `place` names a value, so that it keeps its character from tick to tick.
  [[nodiscard]] std::string message(const MessageType& type, std::uint64_t place,
                                    std::size_t depth);
  void add_field(const FieldType& field, std::uint64_t place, std::size_t depth,
                 std::vector<std::string>& fields);
  [[nodiscard]] std::string value(const FieldType& field, std::uint64_t place,
                                  std::optional<double> real = {});
  [[nodiscard]] std::array<double, 4> rotation(std::uint64_t place);
  [[nodiscard]] std::string varint(std::uint64_t number);
  void disturb(std::vector<std::string>& fields);
  [[nodiscard]] std::uint64_t trait(std::uint64_t place, std::uint64_t which) const noexcept {
    return siphash({world_, place}, which, {});
  }

  const Game& game_;
  Choices& choices_;
  bool is_odd_;
  bool is_faint_ = false;  ///< This datagram has only reals, and they may all round to zero.
  std::uint64_t world_;
  std::uint32_t tick_ = 0;
  std::size_t budget_ = 0;
  std::set<std::uint64_t> tokens_;
};

/// An awkward real: a tie, a huge or tiny value, a NaN with a payload.
[[nodiscard]] double awkward_real(Choices& choices);

}  // namespace tightwire
