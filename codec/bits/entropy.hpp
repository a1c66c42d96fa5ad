#pragma once

// A static, table-driven asymmetric numeral system (spec, "Entropy coding").

#include <array>

#include "codec/bits/bit_reader.hpp"

namespace tightwire {

inline constexpr unsigned state_bits = 8;
inline constexpr unsigned state_count = 1U << state_bits;
inline constexpr unsigned symbol_bits = 6;

/// What the symbols mean for a cell. Structural contexts use the low numbers as plain choices.
namespace symbol {
inline constexpr Cell last_class = 32;  ///< 0 to 32: a residual of that many bits, which follow.
inline constexpr Cell hold = 33;
inline constexpr Cell first_constant = 34;
inline constexpr Cell literal = 38;
inline constexpr Cell recall = 39;
inline constexpr Cell remember = 40;
inline constexpr Cell unlisted = 41;  ///< A symbol that the table lacks follows in six bits.
inline constexpr Cell count = 42;
}  // namespace symbol

/// How many of the 256 states each symbol has.
using Frequencies = std::array<std::uint16_t, symbol::count>;

struct alignas(64) EntropyTable {
  struct Decoding {
    std::uint8_t state_bit_count;
    std::uint8_t next_state;  ///< Before the state bits are added.
    std::uint8_t symbol;
    std::uint8_t total_bit_count;  ///< With a residual's own bits.
  };
  struct Encoding {
    std::uint16_t bit_count_bias;  ///< Zero for a symbol that the table lacks.
    std::int16_t first_state;
  };

  /// `frequencies` must add up to `state_count`.
  explicit EntropyTable(const Frequencies& frequencies) noexcept;

  // NOLINTBEGIN(*-avoid-c-arrays): kernels may not call std::array's members (see pack.hpp).
  Decoding decoding[state_count]{};
  Encoding encoding[1U << symbol_bits]{};
  std::uint8_t next_state[state_count]{};
  // NOLINTEND(*-avoid-c-arrays)
  Frequencies frequencies;
};

/// All of a plan's tables, and the table that each context uses.
struct EntropyModel {
  const EntropyTable* tables = nullptr;
  const std::uint8_t* table_of = nullptr;
};

/// A symbol in a context, and how many extra bits follow it, packed in one cell.
namespace token {
inline constexpr unsigned count_shift = 6;
inline constexpr unsigned context_shift = 12;
constexpr Cell make(Cell context, Cell symbol, Cell extra_bits) noexcept {
  return context << context_shift | extra_bits << count_shift | symbol;
}
constexpr Cell context_of(Cell token) noexcept { return token >> context_shift; }
constexpr Cell symbol_of(Cell token) noexcept { return token & 63; }
constexpr Cell extra_bits_of(Cell token) noexcept { return token >> count_shift & 63; }
}  // namespace token

/// What a symbol, or a whole token, costs on average in bits.
[[nodiscard]] double symbol_cost(const Frequencies& frequencies, Cell symbol) noexcept;
[[nodiscard]] double token_cost(const EntropyModel& model, Cell token) noexcept;

struct EntropyDecoder {
  BitReader bits;
  Cell state = 0;

  /// Takes the next symbol. Its extra bits are the caller's to read.
  [[gnu::always_inline]] Cell read_symbol(const EntropyTable& table) noexcept {
    const EntropyTable::Decoding entry = table.decoding[state];
    state = entry.next_state + bits.read(entry.state_bit_count);
    return entry.symbol == symbol::unlisted ? bits.read(symbol_bits) : entry.symbol;
  }
};

}  // namespace tightwire
