#include "fuzz/targets/games.hpp"

#include <fmt/format.h>

#include "codec/bits/hex.hpp"
#include "codec/simulate/random_traffic.hpp"

namespace tightwire::fuzz {
namespace {

/// The written games, by their index.
enum Written : std::uint8_t { over_enet, over_kcp, with_envelopes, with_padding };

constexpr const char* proto = R"(syntax = "proto3";
import "google/protobuf/any.proto";
message Item { uint32 id = 1; float x = 2; string name = 3; fixed64 owner = 4; float speed = 5; }
message M0 { uint32 tick = 1; repeated Item items = 2; uint32 type = 3; bytes payload = 4; google.protobuf.Any any = 5; }
)";

constexpr std::array<const char*, written_game_count> directions{
    "message = 'M0'", "message = 'M0'", "message = 'M0', baseline_kib = 8",
    "framing = [{ field = 'size', type = 'varint' }, { bytes = 'token', size = 4 }, { field = 'n', "
    "type = 'u8' }, "
    "{ message = 'M0', size = 'size' }, { pad_to = 64 }, { bytes = 'rest' }]"};

Game written_game(std::size_t index, bool is_lossy) {
  constexpr std::array<const char*, written_game_count> tops{
      "transport = 'enet'", "transport = 'kcp'\nwhole_messages = true", "", ""};
  return {proto,
          fmt::format(
              "{0}\nto_client = {{ {1} }}\nto_server = {{ {1} }}\n[fields.M0]\nitems.key = 'id'\n"
              "payload = {{ type_from = 'type', types = {{ 1 = 'Item', 2 = 'M0' }} }}\nany.types = "
              "['Item']\n[fields.Item]\n{2}",
              tops[index], directions[index], is_lossy ? "x.step = 0.01" : ""),
          "M0"};
}

/// Puts a message into a written game's framing.
ByteBuffer framed(std::size_t index, std::size_t tick, const ByteBuffer& message) {
  const std::string hex = message.empty() ? "" : to_hex(message);
  const std::size_t size = message.size();
  const std::size_t low = tick % 256;
  switch (index) {
    case over_enet:  // A timed header, an acknowledgement and an unreliable packet.
      return from_hex(
          fmt::format("8000{0:04x}01000001{0:04x}000007000000{0:04x}{1:04x}{2}", tick, size, hex));
    case over_kcp:  // One whole segment.
      return from_hex(
          fmt::format("0100000051008000{0:02x}000000{0:02x}00000000000000{1:02x}{2:02x}0000{3}",
                      low, size % 256, size / 256, hex));
    case with_envelopes:  // An item in `payload`, and another in `any`.
      return from_hex(fmt::format("{}1801220708{:02x}150000c03f2a0b0a052f4974656d12020801", hex,
                                  1 + tick % 100));
    default: {
      ByteBuffer datagram = from_hex(
          fmt::format("{}aabbccdd{:02x}{}",
                      size < 128 ? fmt::format("{:02x}", size)
                                 : fmt::format("{:02x}{:02x}", size % 128 + 128, size / 128),
                      low, hex));
      datagram.resize(std::max<std::size_t>(datagram.size(), 64));
      return datagram;
    }
  }
}

}  // namespace

Workspace& workspace(InstructionSet set) {
  static std::map<InstructionSet, Workspace> all;
  return all.try_emplace(set, set).first->second;
}

const Game& game_at(std::size_t index, bool is_lossy) {
  static std::map<std::pair<std::size_t, bool>, Game> games;
  if (const auto found = games.find({index, is_lossy}); found != games.end()) return found->second;
  Choices choices(index);
  Game& game =
      games
          .emplace(std::pair(index, is_lossy),
                   index < written_game_count ? written_game(index, is_lossy)
                                              : random_game(choices, {is_lossy, index % 3 == 0}))
          .first->second;
  if (index % 8 == 2) game.train(traffic_for(index, is_lossy, choices, 200));
  return game;
}

std::vector<ByteBuffer> traffic_for(std::size_t index, bool is_lossy, Choices& choices,
                                    std::size_t count) {
  if (index >= written_game_count) {
    const bool is_odd = choices.one_in(2);
    return RandomTraffic(game_at(index, is_lossy), choices, is_odd).next(count);
  }
  static const Game plain(
      R"(syntax = "proto3"; message Item { uint32 id = 1; float x = 2; string name = 3; fixed64 owner = 4; float speed = 5; }
                             message M0 { uint32 tick = 1; repeated Item items = 2; })",
      "to_client.message = 'M0'", "M0");
  std::vector<ByteBuffer> datagrams = RandomTraffic(plain, choices, false).next(count);
  for (std::size_t tick = 0; tick < count; ++tick)
    datagrams[tick] = framed(index, tick, datagrams[tick]);
  return datagrams;
}

}  // namespace tightwire::fuzz
