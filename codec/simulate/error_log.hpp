#pragma once

#include <map>
#include <unordered_map>

#include "codec/plan/plan.hpp"

namespace tightwire {

/// A field's value as the game reads it.
struct Number {
  long double value;  ///< Holds any integer field exactly.
  std::uint64_t bits;
};

[[nodiscard]] std::vector<Number> numbers_in(const FieldCodec& codec, std::span<const Cell> cells);

/// The same into a vector that is used again.
void read_numbers(ValueType type, std::span<const Cell> cells, std::vector<Number>& numbers);

/// Measures errors against their rules, with none of the codecs' own arithmetic.
class ErrorLog {
 public:
  ErrorLog() = default;
  ErrorLog(ErrorLog&&) = default;
  ErrorLog& operator=(ErrorLog&&) = default;

  struct Entry {
    double worst = 0;
    double bound = 0;
    std::array<std::size_t, 20> histogram{};  ///< From no error to the bound.
  };

  /// Takes one value, or a quaternion's four. Returns what is wrong, or else notes the error.
  [[nodiscard]] std::string judge(const BoundCodec& bound, const std::vector<Number>& sent,
                                  const std::vector<Number>& got);

  std::map<std::string, Entry> fields;

 private:
  std::unordered_map<const BoundCodec*, Entry*> by_codec_;
};

}  // namespace tightwire
