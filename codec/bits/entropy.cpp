#include "codec/bits/entropy.hpp"

#include <algorithm>
#include <cmath>

namespace tightwire {

EntropyTable::EntropyTable(const Frequencies& frequencies) noexcept : frequencies(frequencies) {
  // The k-th state of a symbol with frequency f sits at (2k + 1) / 2f, which spreads it evenly.
  struct Place {
    unsigned symbol, rank;
  };
  std::array<Place, state_count> places{};
  std::array<unsigned, symbol::count> first{};
  unsigned used = 0;
  for (unsigned s = 0; s < symbol::count; ++s) {
    const unsigned frequency = frequencies[s];
    if (frequency == 0) continue;
    first[s] = used;
    // A state sheds `most_bits` from `frequency << most_bits` up, and one fewer below that.
    const auto most_bits = state_bits + 1 - static_cast<unsigned>(std::bit_width(frequency - 1));
    encoding[s] = {static_cast<std::uint16_t>((most_bits << 10) - (frequency << most_bits)),
                   static_cast<std::int16_t>(static_cast<int>(used - frequency))};
    for (unsigned rank = 0; rank < frequency; ++rank) places[used++] = {s, rank};
  }
  std::ranges::stable_sort(places, [&](const Place& a, const Place& b) {
    return (2 * a.rank + 1) * frequencies[b.symbol] < (2 * b.rank + 1) * frequencies[a.symbol];
  });
  for (unsigned state = 0; state < state_count; ++state) {
    const auto [s, rank] = places[state];
    const unsigned reduced = frequencies[s] + rank;
    const auto bits = state_bits + 1 - static_cast<unsigned>(std::bit_width(reduced));
    decoding[state] = {static_cast<std::uint8_t>(bits),
                       static_cast<std::uint8_t>((reduced << bits) - state_count),
                       static_cast<std::uint8_t>(s),
                       static_cast<std::uint8_t>(bits + (s <= symbol::last_class ? s : 0))};
    next_state[first[s] + rank] = static_cast<std::uint8_t>(state);
  }
}

double symbol_cost(const Frequencies& frequencies, Cell symbol) noexcept {
  if (frequencies[symbol] != 0) return state_bits - std::log2(frequencies[symbol]);
  return state_bits + symbol_bits - std::log2(frequencies[symbol::unlisted]);
}

double token_cost(const EntropyModel& model, Cell token) noexcept {
  const EntropyTable& table = model.tables[model.table_of[token::context_of(token)]];
  return symbol_cost(table.frequencies, token::symbol_of(token)) + token::extra_bits_of(token);
}

}  // namespace tightwire
