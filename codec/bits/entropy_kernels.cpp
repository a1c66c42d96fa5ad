#include "codec/bits/entropy_kernels.hpp"

#include "codec/bits/pack.hpp"

namespace tightwire::TIGHTWIRE_VARIANT {
namespace {

/// Writes bits in front of those written before, because symbols are coded last to first.
struct BackwardWriter {
  std::uint8_t* front;
  std::uint64_t pending = 0;
  unsigned count = 0;

  void prepend(std::uint64_t bits, unsigned size) {
    pending = pending << size | bits;
    count += size;
    store(front - 8, pending << (-count & 63));
    front -= count / 8;
    count %= 8;
  }
};

EntropyKernels::Written write(const EntropyModel& model, Preamble preamble, const Cell* tokens,
                              const Cell* extras, std::size_t count, std::uint8_t* scratch) {
  std::uint8_t* const end = scratch + coded_size_bound(count) - sizeof(std::uint64_t);
  store<std::uint64_t>(end, 0);
  BackwardWriter writer{end};
  const EntropyModel local = model;
  unsigned state = 0;
  while (count-- > 0) {
    const Cell token = tokens[count];
    const EntropyTable& table = local.tables[local.table_of[token >> token::context_shift]];
    EntropyTable::Encoding entry = table.encoding[token & 63];
    std::uint64_t bits = extras[count];
    unsigned size = token >> token::count_shift & 63;
    if (entry.bit_count_bias == 0) [[unlikely]] {
      entry = table.encoding[symbol::unlisted];
      if (entry.bit_count_bias == 0) entry = table.encoding[table.decoding[0].symbol];
      bits = bits << symbol_bits | (token & 63);
      size += symbol_bits;
    }
    // States are counted from `state_count` here, and all that does not wait for one comes first.
    const std::uint8_t* const next = reinterpret_cast<const std::uint8_t*>(&table) +
                                     offsetof(EntropyTable, next_state) + entry.first_state;
    __builtin_prefetch(next + (state_count >> ((entry.bit_count_bias + state_count) >> 10)));
    const unsigned shed = (state + (entry.bit_count_bias + state_count)) >> 10;
    writer.prepend(bits << shed | (state & low_bits(shed)), size + shed);
    state = next[(state + state_count) >> shed];
  }
  writer.prepend(state, state_bits);
  writer.prepend(preamble.bits, preamble.count);

  // The padding is now in front: shift it to the back.
  const unsigned padding = -writer.count % 8;
  std::uint8_t* const begin = writer.front - (padding != 0 ? 1 : 0);
  for (std::uint8_t* at = begin; at < end; at += 8) {
    store(at, load<std::uint64_t>(at) >> padding | std::uint64_t{at[8]} << 1 << (63 - padding));
  }
  return {begin, static_cast<std::size_t>(end - begin)};
}

}  // namespace

const EntropyKernels entropy_kernels{write};

}  // namespace tightwire::TIGHTWIRE_VARIANT
