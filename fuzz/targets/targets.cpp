#include "fuzz/targets/targets.hpp"

#include <fmt/format.h>

#include "codec/bits/hex.hpp"
#include "codec/compile/profile/files.hpp"
#include "codec/simulate/temporary_folder.hpp"
#include "conformance/runner/vector_file.hpp"
#include "fuzz/targets/games.hpp"
#include "tools/capture/capture_writer.hpp"

namespace tightwire::fuzz {
namespace {

using Seeds = std::vector<ByteBuffer>;

ByteBuffer bytes_of(std::string_view text) { return {text.begin(), text.end()}; }

/// For targets whose input is a row of choices, any bytes make a fair start.
Seeds choice_seeds() {
  Seeds seeds;
  for (std::size_t i = 0; i < 2 * game_count; ++i) {
    seeds.push_back(Choices(i).bytes(i % 2 == 0 ? 40 : 400));
    seeds.back()[0] = static_cast<std::uint8_t>(i / 2);
  }
  return seeds;
}

/// For the slow ones among them.
Seeds few_choice_seeds() {
  Seeds seeds = choice_seeds();
  seeds.resize(12);
  return seeds;
}

Seeds datagram_seeds() {
  Seeds seeds;
  for (std::size_t i = 0; i < 2 * game_count; ++i) {
    Choices choices(i);
    Seeds datagrams = traffic_for(i / 2, i % 2 != 0, choices, 20);
    if (i == 0) datagrams.push_back(choices.bytes(2000));
    while (datagrams.size() > 1 && datagram_input(i, Direction::to_client, datagrams).size() > 6000)
      datagrams.pop_back();
    seeds.push_back(datagram_input(i, both_directions[i / 2 % 2], datagrams));
  }
  // The longest datagram, which also lets libFuzzer make inputs of that size.
  ByteBuffer longest = from_hex("22dfff03");
  longest.resize(max_datagram_size, 'x');
  seeds.push_back(datagram_input(4, Direction::to_client, std::array{longest}));
  return seeds;
}

Seeds profile_seeds() {
  Seeds seeds;
  for (std::size_t i = written_game_count; i < game_count; ++i)
    seeds.push_back(bytes_of(game_at(i, true).profile_text + '\0' + game_at(i, true).proto_text));
  seeds.push_back(bytes_of(std::string("transport = 'enet'\nto_client.message = 'M0'\nfields.M0.b "
                                       "= { type_from = 't', types = { 1 = 'M0' } }") +
                           '\0' + "syntax = 'proto3'; message M0 { int32 t = 1; bytes b = 2; }"));
  return seeds;
}

Seeds config_seeds() {
  return {
      bytes_of("plan = ['game.plan']\nworkers = 2\nidle_timeout = '1.5s'\nmax_packet_size = "
               "900\nlog_format = 'json'\nadmin = '[::1]:9'\n"
               "[[listener]]\nlisten = ':1'\nupstream = 'game:2'\n")};
}

Seeds capture_seeds() {
  const TemporaryFolder folder;
  CaptureWriter(folder / "one.pcap")
      .add({{},
            {Address::mapped({1}), 7777},
            {Address::mapped({2}), 9},
            as_bytes("sixteen bytes...")});
  const ByteBuffer one = bytes_of(read_file(folder / "one.pcap", 1000));
  // Raw IPv6, with a datagram in two fragments.
  const std::string ip =
      "0000000000000000380000003800000060000000"
      "00102c40" +
      std::string(64, '1');
  // A section, an interface and the first file's packet, as pcapng blocks.
  const std::string next_generation =
      "0a0d0d0a1c0000004d3c2b1a01000000ffffffffffffffff1c000000"
      "0100000014000000010000000000040014000000"
      "060000005c0000000000000000000000000000003a0000003a000000" +
      to_hex(Bytes(one).subspan(40)) + "00005c000000";
  return {one, from_hex(next_generation),
          from_hex(to_hex(Bytes(one).first(20)) + "65000000" + ip +
                   "11000001000000071e61000900100000" + ip + "11000008000000070102030405060708")};
}

Seeds vector_seeds() {
  const Script script{"reset",
                      "plan " + to_hex(game_at(3, true).plan->file),
                      "quantize 0 3 0 0000803f",
                      "restore 0 3 0 64000000",
                      "pack 0 to_client 0801",
                      "unpack 0 to_client 0f0801",
                      fmt::format("client {:064} 1200 1452 0", 0),
                      "send client 0 0801",
                      "poll client 300000"};
  return {bytes_of(format_vectors(std::array{
      with_answers({"seed", "session", {"PLAN-1"}, "nothing"}, script, *make_builtin_adapter())}))};
}

constexpr std::array<Target, 20> targets{{
    {"entropy", entropy, choice_seeds},           {"codec", codec, choice_seeds},
    {"bytes", bytes, datagram_seeds, true},       {"messages", messages, choice_seeds, true},
    {"schemas", schemas, choice_seeds},           {"rules", rules, choice_seeds},
    {"layouts", layouts, choice_seeds},           {"training", training, few_choice_seeds},
    {"hostile", hostile, datagram_seeds, true},   {"link", link, choice_seeds, true},
    {"sessions", sessions, choice_seeds},         {"relays", relays, choice_seeds},
    {"variants", variants, datagram_seeds, true}, {"plan", plan, choice_seeds, true},
    {"profile", profile, profile_seeds},          {"init", init, few_choice_seeds},
    {"inspect", inspect, datagram_seeds, true},   {"config", config, config_seeds},
    {"capture", capture, capture_seeds},          {"vectors", vectors, vector_seeds},
}};

}  // namespace

std::span<const Target> all_targets() { return targets; }

const Target& target_named(std::string_view name) {
  const auto* const found = std::ranges::find(targets, name, &Target::name);
  if (found == targets.end())
    Location{"--target"}.fail(fmt::format("there is no fuzz target {:?}", name));
  return *found;
}

}  // namespace tightwire::fuzz
