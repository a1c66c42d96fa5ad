#include "codec/test/rig.hpp"

#include <fmt/format.h>
#include <google/protobuf/dynamic_message.h>
#include <google/protobuf/text_format.h>

#include "codec/compile/profile/files.hpp"

namespace tightwire::test {

ByteBuffer hex(std::string_view text) {
  std::string digits(text);
  std::erase(digits, ' ');
  return from_hex(digits);
}

ByteBuffer operator+(ByteBuffer front, Bytes back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

ByteBuffer encode(const Game& game, const std::string& text, const std::string& type) {
  google::protobuf::DynamicMessageFactory factory;
  const std::unique_ptr<google::protobuf::Message> message(
      factory.GetPrototype(&game.profile->schema.message(type, {}))->New());
  google::protobuf::TextFormat::Parser parser;
  parser.AllowPartialMessage(true);
  BOOST_REQUIRE_MESSAGE(parser.ParseFromString(text, message.get()), text);
  const std::string bytes = message->SerializePartialAsString();
  return {bytes.begin(), bytes.end()};
}

Game game_of(const std::string& declarations, const std::string& rules, const std::string& syntax) {
  return {fmt::format("syntax = \"{}\";\n{}", syntax, declarations),
          "to_client.message = \"M\"\n[fields.M]\n" + rules, "M"};
}

std::string error_of(const std::string& declarations, const std::string& profile) try {
  const Game game("syntax = \"proto3\";\n" + declarations, profile, "M");
  return "no error";
} catch (const InputError& error) {
  return error.what();
}

Rig::Rig(Game given)
    : game(std::move(given)), tally(*game.plan), link({game.plan}, {game.plan}, work) {
  link.network.round_trip = 0ms;
  link.open();
  work.transcoder.observe_coding(&tally);
}

ByteBuffer Rig::carry(Bytes datagram) {
  std::vector<ByteBuffer> delivered;
  link.on_datagram = [&](Direction direction, Bytes bytes) {
    if (direction == Direction::to_client) delivered.emplace_back(bytes.begin(), bytes.end());
  };
  link.on_packet = [&](Direction direction, Bytes packet) {
    wire_bytes += direction == Direction::to_client ? packet.size() : 0;
    return true;
  };
  wire_bytes = 0;
  tally.clear();
  link.send(Direction::to_client, datagram);
  link.advance(1ms);
  link.send(Direction::to_server, Bytes());
  link.advance(1ms);
  BOOST_REQUIRE_EQUAL(delivered.size(), 1U);
  return delivered[0];
}

double Rig::bits(const std::string& prefix) const {
  double sum = 0;
  for (const auto& [name, bits] : tally.by_field())
    sum += name.starts_with(prefix) && !name.ends_with(":structure") ? bits : 0;
  return sum;
}

std::vector<std::string> blocks_in(const std::string& page, const std::string& language) {
  const std::string text = read_file(SOURCE_DIR "/" + page, 1 << 20);
  const std::string fence = "```" + language + "\n";
  std::vector<std::string> blocks;
  for (std::size_t at = text.find(fence); at != std::string::npos; at = text.find(fence, at)) {
    at += fence.size();
    blocks.push_back(text.substr(at, text.find("```", at) - at));
  }
  return blocks;
}

}  // namespace tightwire::test
