#include <fmt/format.h>

#include "codec/bits/varint.hpp"
#include "codec/simulate/promises.hpp"
#include "codec/simulate/random_traffic.hpp"

namespace tightwire {
namespace {

/// In either of the ways that a plan writes a number which training chose.
bool holds_number(std::string_view file, Cell number) {
  std::array<std::uint8_t, max_varint_size> varint{};
  const auto real = std::bit_cast<std::array<std::uint8_t, 8>>(static_cast<double>(number));
  return file.find(as_text({varint.data(), write_varint(varint.data(), number)})) != file.npos ||
         file.find(as_text(real)) != file.npos;
}

}  // namespace

void check_training(Game& game, Choices& choices, std::size_t datagrams) {
  const bool may_hold_strings = game.profile_text.find("dictionary") != std::string::npos;
  RandomTraffic traffic(game, choices, choices.one_in(4));
  game.train(traffic.next(datagrams));
  const std::string_view file = as_text(game.plan->file);
  promise(may_hold_strings || file.find("name ") == file.npos, "the plan holds a captured string");
  for (const std::uint64_t token : traffic.tokens()) {
    for (const std::uint64_t half : {token >> 32, token & low_bits(32)}) {
      const bool could_be_chance = half < 1 << 28;
      promise(could_be_chance || !holds_number(file, static_cast<Cell>(half)),
              fmt::format("the plan holds a half of the token {:x}", token));
    }
  }
}

}  // namespace tightwire
