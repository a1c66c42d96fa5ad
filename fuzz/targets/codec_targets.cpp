#include <fmt/format.h>

#include <cmath>

#include "codec/quantize/number_codecs.hpp"
#include "codec/simulate/plan_judge.hpp"
#include "codec/simulate/random_layout.hpp"
#include "codec/simulate/random_traffic.hpp"
#include "fuzz/targets/games.hpp"
#include "fuzz/targets/targets.hpp"

namespace tightwire::fuzz {
namespace {

constexpr std::size_t most_datagrams = 48;

Workspace& workspace(InstructionSet set = best_instruction_set()) {
  static std::map<InstructionSet, Workspace> all;
  return all.try_emplace(set, set).first->second;
}

/// A game, a direction, and datagrams each after its length. What follows an empty one is choices.
struct DatagramInput {
  explicit DatagramInput(Bytes input) {
    Choices front(0, input);
    const std::uint64_t first = front.bits(1);
    index = first / 4 % game_count;
    is_lossy = (first & 2) != 0;
    direction = both_directions[first & 1];
    plan = own_plan ? own_plan : game_at(index, is_lossy).plan;
    for (rest = front.rest(); rest.size() > 2 && datagrams.size() < most_datagrams;) {
      const Bytes datagram =
          rest.subspan(2, std::min<std::size_t>({load<std::uint16_t>(rest.data()), rest.size() - 2,
                                                 max_datagram_size}));
      rest = rest.subspan(2 + datagram.size());
      if (datagram.empty()) break;
      datagrams.emplace_back(datagram.begin(), datagram.end());
    }
  }

  std::vector<ByteBuffer> round_trips(Workspace& work) const {
    PlanJudge judge(*plan);
    const Judge by_plan = [&](Bytes sent, Bytes got) {
      return judge.compare(direction, sent, got);
    };
    return check_round_trips(plan, direction, datagrams,
                             own_plan || is_lossy ? by_plan : exact_judge(), work);
  }

  std::size_t index;
  bool is_lossy;
  Direction direction;
  std::shared_ptr<const Plan> plan;
  std::vector<ByteBuffer> datagrams;
  Bytes rest;
};

Frequencies any_frequencies(Choices& choices) {
  Frequencies frequencies{};
  frequencies[symbol::unlisted] = 1;
  for (std::size_t left = state_count - 1; left > 0;) {
    const std::size_t share =
        1 + choices.below(choices.one_in(2) ? left : std::min<std::size_t>(left, 4));
    std::uint16_t& frequency = frequencies[choices.below(symbol::count)];
    frequency = static_cast<std::uint16_t>(frequency + share);
    left -= share;
  }
  return frequencies;
}

}  // namespace

ByteBuffer datagram_input(std::size_t game, Direction direction,
                          std::span<const ByteBuffer> datagrams) {
  ByteBuffer input{static_cast<std::uint8_t>(2 * game + static_cast<std::size_t>(direction))};
  for (const ByteBuffer& datagram : datagrams) {
    if (datagram.empty()) continue;
    input.insert(input.end(), {static_cast<std::uint8_t>(datagram.size()),
                               static_cast<std::uint8_t>(datagram.size() >> 8)});
    input.insert(input.end(), datagram.begin(), datagram.end());
  }
  input.insert(input.end(), {0, 0, 0});
  return input;
}

void entropy(Bytes input) {
  Choices choices(0, input);
  const std::array tables{EntropyTable(any_frequencies(choices)),
                          EntropyTable(any_frequencies(choices))};
  const std::array<std::uint8_t, 2> table_of{0, 1};
  Preamble preamble{0, static_cast<unsigned>(choices.below(33))};
  preamble.bits = choices.bits(4) & low_bits(preamble.count);
  std::vector<Cell> tokens;
  std::vector<Cell> extras;
  while (choices.rest().size() >= 4) {
    const auto extra_bits = static_cast<unsigned>(choices.below(33));
    const auto context = static_cast<Cell>(choices.below(2));
    tokens.push_back(
        token::make(context, static_cast<Cell>(choices.below(symbol::unlisted)), extra_bits));
    extras.push_back(static_cast<Cell>(choices.bits(4) & low_bits(extra_bits)));
  }
  ByteBuffer scratch(coded_size_bound(tokens.size()));
  const auto [data, size] = entropy_kernels_for(best_instruction_set())
                                .write({tables.data(), table_of.data()}, preamble, tokens.data(),
                                       extras.data(), tokens.size(), scratch.data());
  ByteBuffer written(data, data + size);
  written.resize(size + BitReader::overread);

  EntropyDecoder decoder{{written.data(), size}};
  promise(decoder.bits.read(preamble.count) == preamble.bits, "the preamble differs");
  decoder.state = decoder.bits.read(state_bits);
  for (std::size_t i = 0; i < tokens.size(); ++i) {
    promise(
        decoder.read_symbol(tables[token::context_of(tokens[i])]) == token::symbol_of(tokens[i]),
        "a symbol differs");
    promise(decoder.bits.read(token::extra_bits_of(tokens[i])) == extras[i], "extra bits differ");
  }
  promise(decoder.state == 0 && decoder.bits.bytes_read() == size,
          "the stream does not end where it should");
}

void codec(Bytes input) {
  Choices choices(0, input);
  const std::string type =
      choices.among({"float", "float", "double", "int32", "uint32", "int64", "uint64"});
  const bool is_integer = type.find("int") != std::string::npos;
  const bool is_quaternion = !is_integer && choices.one_in(3);
  std::string rule =
      is_integer ? random_integer_rule(choices, type[0] == 'i', true)
                 : (is_quaternion ? random_quaternion_rule(choices) : random_real_rule(choices));
  const Game game(fmt::format("syntax = 'proto3'; message M {{ repeated {} v = 1; }}", type),
                  "to_client.message = 'M'\nfields.M.v = { " + rule + " }", "M");
  const BoundCodec& bound = game.plan->nodes.back().codecs.back();
  const FieldCodec& codec = bound.codec;

  // As the one row of a table, and as a row among others.
  const auto hop = [&](const std::vector<Cell>& value, std::size_t stride) {
    std::vector<Cell> values(value.size() * stride);
    std::vector<Cell> codes(max_codec_cells * stride);
    std::vector<Cell> missed(stride);
    for (std::size_t i = 0; i < value.size(); ++i) values[i * stride] = value[i];
    if (Quantizer().quantize(codec, {values.data(), codes.data(), 1, stride}, missed.data()))
      return value;
    Quantizer().restore(codec, {values.data(), codes.data(), 1, stride});
    std::vector<Cell> restored;
    for (std::size_t i = 0; i < value.size(); ++i) restored.push_back(values[i * stride]);
    return restored;
  };
  for (int round = 0; round < 200; ++round) {
    std::array<double, 4> reals{};
    for (double& real : reals)
      real = choices.one_in(6)
                 ? awkward_real(choices)
                 : static_cast<double>(choices.below(200001)) / choices.among({1e5, 200.0}) - 1;
    if (choices.one_in(4)) reals[1] = reals[0] + reals[1] / 1e4;
    const double length = is_quaternion ? std::sqrt(reals[0] * reals[0] + reals[1] * reals[1] +
                                                    reals[2] * reals[2] + reals[3] * reals[3])
                                        : 1;
    std::vector<Cell> value(codec.value_cells);
    for (std::size_t at = 0, i = 0; at < value.size(); at += cells_of(codec.type), ++i)
      store_real(&value[at], is_real(codec.type) ? codec.type : ValueType::f32, reals[i] / length);
    if (is_integer)
      store_wide(value.data(), codec.value_cells,
                 choices.one_in(4) ? choices.bits() : choices.below(400) - 100);

    const std::vector<Cell> once = hop(value, 1);
    const std::string fault =
        ErrorLog().judge(bound, numbers_in(codec, value), numbers_in(codec, once));
    promise(fault.empty(), rule + ": " + fault);
    promise(hop(value, 8) == once, rule + ": a row among others differs");
    promise(codec.clamp || hop(once, 8) == once, rule + ": coding the result again changes it");
  }
}

void bytes(Bytes input) { DatagramInput(input).round_trips(workspace()); }

void variants(Bytes input) {
  const DatagramInput given(input);
  const std::vector<ByteBuffer> packets = given.round_trips(workspace(InstructionSet::portable));
  for (const InstructionSet set : {InstructionSet::avx2, InstructionSet::avx512}) {
    promise(set > best_instruction_set() || given.round_trips(workspace(set)) == packets,
            "two instruction sets write different packets");
  }
}

void hostile(Bytes input) {
  const DatagramInput given(input);
  Choices choices(input.size(), given.rest);
  check_hostile_peer(given.plan, given.direction, given.datagrams, choices, workspace());
}

void messages(Bytes input) {
  Choices choices(0, input);
  const std::size_t index = written_game_count + choices.below(game_count - written_game_count);
  const Game& game = game_at(index, true);
  check_round_trips(game.plan, Direction::to_client,
                    traffic_for(index, true, choices, 4 + choices.below(16)), bounded_judge(game),
                    workspace());
}

void schemas(Bytes input) {
  Choices choices(0, input);
  const GameKind kind{!choices.one_in(4), choices.one_in(2)};
  const Game game = random_game(choices, kind);
  const bool is_odd = choices.one_in(2);
  check_round_trips(game.plan, Direction::to_client, RandomTraffic(game, choices, is_odd).next(8),
                    kind.is_lossy ? bounded_judge(game) : exact_judge(), workspace());
}

void layouts(Bytes input) try {
  Choices choices(0, input);
  const RandomLayout layout(choices);
  std::vector<ByteBuffer> datagrams(6);
  for (ByteBuffer& datagram : datagrams) datagram = layout.datagram(choices);
  check_round_trips(layout.compile().plan, Direction::to_client, datagrams, exact_judge(),
                    workspace());
} catch (const InputError&) {  // NOLINT(bugprone-empty-catch): refused cleanly.
}

void link(Bytes input) {
  Choices choices(0, input);
  const std::size_t index = choices.below(game_count);
  Choices fixed(choices.below(4));
  std::vector<ByteBuffer> datagrams = traffic_for(index, false, fixed, 30);
  datagrams.push_back(fixed.bytes(3000));
  const PlanList plans{game_at(index, false).plan};
  check_rough_link(choices.one_in(4) ? PlanList{} : plans, plans, datagrams, choices, workspace());
}

}  // namespace tightwire::fuzz
