#include <fmt/format.h>

#include <cmath>

#include "codec/bits/hex.hpp"
#include "codec/quantize/number_codecs.hpp"
#include "codec/simulate/error_log.hpp"
#include "codec/simulate/random_traffic.hpp"
#include "codec/simulate/stated_rules.hpp"
#include "conformance/runner/script.hpp"
#include "fuzz/targets/games.hpp"
#include "fuzz/targets/targets.hpp"

namespace tightwire::fuzz {
namespace {

/// Datagrams that a game's plan leaves as they are. An odd `variant` is for the lossy plan.
const std::vector<ByteBuffer>& settled_traffic(std::size_t index, std::size_t variant) {
  static std::map<std::pair<std::size_t, std::size_t>, std::vector<ByteBuffer>> all;
  std::vector<ByteBuffer>& datagrams = all[{index, variant}];
  if (!datagrams.empty()) return datagrams;
  const bool is_lossy = variant % 2 != 0;
  Choices fixed(variant);
  datagrams = settled_by(game_at(index, is_lossy).plan, traffic_for(index, is_lossy, fixed, 30),
                         workspace());
  datagrams.push_back(fixed.bytes(3000));
  return datagrams;
}

/// Adds a request about a plan's last codec to the script that is being recorded, if one is.
void record(const Plan& plan, std::string_view verb, std::span<const Cell> cells) {
  ScriptRecorder* const recorder = ScriptRecorder::current();
  if (recorder == nullptr) return;
  if (recorder->scripts.empty()) recorder->start_with_plan(plan.file);
  recorder->scripts.back().push_back(fmt::format(
      "{} 0 {} {} {}", verb, plan.nodes.size() - 1, plan.nodes.back().codecs.size() - 1,
      to_hex({reinterpret_cast<const std::uint8_t*>(cells.data()), cells.size_bytes()})));
}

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
  const auto& [field, written] = *game.profile->rules_for(*game.root)->fields.begin();
  const BoundCodec stated = stated_bound(*written, *field, 0);

  // As the one row of a table, and as a row among others.
  const auto hop = [&](const std::vector<Cell>& value, std::size_t stride) {
    std::vector<Cell> values(value.size() * stride);
    std::vector<Cell> codes(max_codec_cells * stride);
    std::vector<Cell> missed(stride);
    for (std::size_t i = 0; i < value.size(); ++i) values[i * stride] = value[i];
    if (Quantizer().quantize(codec, {values.data(), codes.data(), 1, stride}, missed.data()))
      return value;
    if (stride == 1) record(*game.plan, "restore", std::span(codes).first(codec.code_cells));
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

    record(*game.plan, "quantize", value);
    const std::vector<Cell> once = hop(value, 1);
    for (const BoundCodec* claim : {&bound, &stated}) {
      const std::string fault =
          ErrorLog().judge(*claim, numbers_in(codec, value), numbers_in(codec, once));
      promise(fault.empty(), rule + ": " + fault);
    }
    promise(hop(value, 8) == once, rule + ": a row among others differs");
    promise(codec.clamp || hop(once, 8) == once, rule + ": coding the result again changes it");
  }
}

void messages(Bytes input) {
  Choices choices(0, input);
  const std::size_t index = written_game_count + choices.below(game_count - written_game_count);
  const Game& game = game_at(index, true);
  check_round_trips(game.plan, Direction::to_client,
                    traffic_for(index, true, choices, 4 + choices.below(16)), bounded_judge(game),
                    workspace());
}

void link(Bytes input) {
  Choices choices(0, input);
  const std::size_t index = choices.below(game_count);
  const std::size_t variant = choices.below(4);
  const PlanList plans{game_at(index, variant % 2 != 0).plan};
  const std::vector<ByteBuffer>& datagrams = settled_traffic(index, variant);
  check_rough_link(choices.one_in(4) ? PlanList{} : plans, plans, datagrams, choices, workspace());
}

}  // namespace tightwire::fuzz
