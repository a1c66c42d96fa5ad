#include <fmt/format.h>

#include <cmath>
#include <regex>

#include "codec/compile/compile.hpp"
#include "codec/compile/profile/files.hpp"
#include "codec/test/rig.hpp"
#include "tools/capture/capture_writer.hpp"
#include "tools/cli/commands.hpp"

namespace tightwire::test {
namespace {

constexpr std::string_view declarations = R"(
message Vector { float x = 1; float y = 2; float z = 3; }
message Turn { float x = 1; float y = 2; float z = 3; float w = 4; }
message Tint { float r = 1; float g = 2; float b = 3; }
message M { uint32 tick = 1; Vector position = 2; Turn pose = 3; float yaw = 4; Tint tint = 5; }
message Input { uint32 tick = 1; uint32 keys = 2; sint32 aim = 3; }
message Chat { string who = 1; string text = 2; }
)";

ByteBuffer big(std::uint64_t value, std::size_t size) {
  ByteBuffer bytes(size);
  store_big(bytes.data(), value, size);
  return bytes;
}

ByteBuffer little(std::uint64_t value, std::size_t size) {
  ByteBuffer bytes(size);
  store_little(bytes.data(), value, size);
  return bytes;
}

/// A schema and a capture on disk, and the command that reads them.
struct Newcomer {
  Newcomer() {
    command.schemas = {folder.write("protos/game.proto", game.proto_text)};
    command.output = folder / "game.toml";
  }

  [[nodiscard]] ByteBuffer state(int tick) const {
    const double angle = tick * tick * 0.37;
    return encode(game,
                  fmt::format("tick: {} position {{ x: {} y: 50 z: -100 }} pose {{ x: {} w: {} }} "
                              "yaw: {} tint {{ r: {} g: 1 }}",
                              tick, 40 * std::sin(angle), std::sin(angle), std::cos(angle),
                              std::fmod(angle * 57.3, 360), std::abs(std::sin(angle * 3))));
  }

  [[nodiscard]] ByteBuffer input(int tick) const {
    return encode(game, fmt::format("tick: {} keys: 3 aim: -4", tick), "Input");
  }

  void send(std::uint32_t from, std::uint32_t to, const ByteBuffer& payload) {
    if (!writer) writer.emplace(command.capture = folder / "game.pcap");
    const Address::Ip host = Address::mapped({htonl(INADDR_LOOPBACK)});
    writer->add({now += 10ms, {host, from}, {host, to}, payload});
  }

  /// Returns the profile's text, once it has compiled.
  std::string init() {
    writer.reset();
    BOOST_TEST(command.run() == 0);
    BOOST_TEST(!compile_plan(Profile::load(command.output)).empty());
    return read_file(command.output, 1 << 20);
  }

  std::string error() {
    writer.reset();
    try {
      (void)command.run();
    } catch (const InputError& thrown) {
      return thrown.what();
    }
    return "no error";
  }

  Game game = game_of(std::string(declarations));
  TemporaryFolder folder;
  InitCommand command;
  std::optional<CaptureWriter> writer;
  Time now{};
};

BOOST_FIXTURE_TEST_SUITE(first_profiles, Newcomer)

BOOST_AUTO_TEST_CASE(finds_the_port_and_messages_among_busier_traffic) {
  for (int tick = 1; tick <= 100; ++tick) {
    send(9000, 50000, state(tick));
    send(50000, 9000, input(tick));
    for (int i = 0; i < 3; ++i) send(40000, 443, big(tick * 0x9E3779B97F4A7C15 + i, 8));
  }
  const std::string text = init();
  CHECK_HAS(text, "schema = [\"protos/game.proto\"]\nserver_port = 9000\n");
  CHECK_HAS(text, "[to_client]\nmessage = \"M\"");
  CHECK_HAS(text, "[to_server]\nmessage = \"Input\"");
  BOOST_TEST(text.find("Check:") == std::string::npos, text);
}

BOOST_AUTO_TEST_CASE(lossy_rules_are_comments_that_compile_when_taken) {
  for (int tick = 1; tick <= 400; ++tick) send(9000, 50000, state(tick));
  const std::string text = init();
  CHECK_HAS(text, "# position = { max_error = 0.01 }  # seen -100 to 50; saves ");
  CHECK_HAS(text, "# pose = { codec = \"quaternion\"");
  CHECK_HAS(text, "# yaw = { codec = \"angle\", unit = \"degrees\", min = 0, max = 360");
  CHECK_HAS(text, "# tint = { codec = \"color\" }");

  const ByteBuffer sent = state(7);
  const auto carried = [&](const std::string& profile) {
    Game edited = game;
    edited.plan = Plan::load(compile_plan(Profile::parse(profile, command.output)));
    return to_hex(Rig(edited).carry(sent));
  };
  BOOST_TEST(carried(text) == to_hex(sent));
  BOOST_TEST(carried(std::regex_replace(text, std::regex("\n# (\\w+ = )"), "\n$1")) !=
             to_hex(sent));
}

BOOST_AUTO_TEST_CASE(finds_a_type_prefix) {
  for (int tick = 1; tick <= 100; ++tick) {
    send(9000, 50000, hex("01") + state(tick));
    send(9000, 50000, hex("07") + encode(game, "who: 'Ann' text: 'hello'", "Chat"));
  }
  const std::string text = init();
  CHECK_HAS(text,
            "framing = [\n  { field = \"type\", type = \"u8\" },\n"
            "  { switch = \"type\", cases = { 1 = \"M\", 7 = \"Chat\" } },\n]");
}

BOOST_AUTO_TEST_CASE(finds_a_length_before_a_wide_type) {
  for (int tick = 1; tick <= 200; ++tick) {
    const ByteBuffer body = tick % 2 == 0 ? state(tick) : input(tick);
    send(9000, 50000, big(body.size() + 4, 2) + big(tick % 2 == 0 ? 300 : 2, 2) + body);
  }
  const std::string text = init();
  CHECK_HAS(text,
            "[\n  { field = \"length\", type = \"u16be\" },\n"
            "  { field = \"type\", type = \"u16be\" },\n"
            "  { switch = \"type\", cases = { 2 = \"Input\", 300 = \"M\" }, size = \"length\", "
            "includes_header = true },");
}

BOOST_AUTO_TEST_CASE(finds_enet_and_models_its_acknowledgements) {
  for (int tick = 1; tick <= 200; ++tick) {
    const ByteBuffer body = state(tick);
    send(9000, 50000, hex("8000 1234 86 00") + big(tick, 2) + big(body.size(), 2) + body);
    send(50000, 9000, hex("0000 01 00 0000") + big(tick, 2) + hex("1234"));
  }
  const std::string text = init();
  CHECK_HAS(text, "transport = \"enet\"");
  CHECK_HAS(text, "[to_client]\nmessage = \"M\"");
  CHECK_HAS(text, "[to_server]\nframing");
  CHECK_HAS(text, "# pose = ");
}

BOOST_AUTO_TEST_CASE(finds_enets_checksum_and_offers_no_lossy_rule) {
  for (int tick = 1; tick <= 200; ++tick) {
    const ByteBuffer body = state(tick);
    send(9000, 50000,
         hex("0000") + Choices(tick).bytes(4) + hex("86 00") + big(tick, 2) + big(body.size(), 2) +
             body);
  }
  command.port = 9000;
  const std::string text = init();
  CHECK_HAS(text, "transport = \"enet_checksum\"");
  BOOST_TEST(text.find("# pose = ") == std::string::npos);
}

BOOST_AUTO_TEST_CASE(a_profile_written_through_a_link_compiles_from_either_side) {
  std::filesystem::create_directories(folder / "deep/er");
  std::filesystem::create_directory_symlink(folder / "deep/er", folder / "link");
  command.output = folder / "link/game.toml";
  init();
  BOOST_TEST(!compile_plan(Profile::load(folder / "deep/er/game.toml")).empty());
}

BOOST_AUTO_TEST_CASE(finds_kcp_and_leaves_whole_messages_to_the_user) {
  for (int tick = 1; tick <= 200; ++tick) {
    const ByteBuffer body = state(tick);
    const ByteBuffer numbers = little(tick, 4) + little(tick, 4) + little(0, 4);
    send(9000, 50000, hex("01000000 51 00 8000") + numbers + little(body.size(), 4) + body);
    send(50000, 9000, hex("01000000 52 00 8000") + numbers + little(0, 4));
  }
  const std::string text = init();
  CHECK_HAS(text, "transport = \"kcp\"\n# whole_messages = true");
  CHECK_HAS(text, "[to_client]\nmessage = \"M\"");
}

BOOST_AUTO_TEST_CASE(a_doubt_names_the_candidates_and_the_flag_that_settles_it) {
  command.schemas.push_back(folder.write(
      "twin.proto", "syntax = 'proto3'; message Twin { int32 a = 1; int32 b = 2; int32 c = 3; }"));
  for (int tick = 1; tick <= 50; ++tick) send(9001, 9000, input(tick));
  const std::string text = init();
  CHECK_HAS(text, "any of 9000, 9001; pick one with --port");
  CHECK_HAS(text, "Input, Twin fit equally; pick one with --to-server");

  command.force = true;
  command.port = 9001;
  command.to_client = "Twin";
  CHECK_HAS(init(), "server_port = 9001\n\n[to_client]\nmessage = \"Twin\"");
  command.port = 1;
  CHECK_HAS(error(), "no datagram on port 1; its busiest port is 9000");
  command.to_client = "Twim";
  CHECK_HAS(error(), "did you mean \"Twin\"?");
}

BOOST_AUTO_TEST_CASE(says_when_nothing_fits) {
  for (int tick = 1; tick <= 50; ++tick) send(50000, 443, ByteBuffer(60, 0xFF));
  const std::string text = init();
  CHECK_HAS(text, "0% of the traffic fits the schema");
}

BOOST_AUTO_TEST_CASE(needs_no_capture_and_finds_where_imports_start) {
  folder.write("protos/shared/base.proto", "syntax = 'proto3'; message Base { float x = 1; }");
  command.schemas = {folder.write(
      "protos/net/top.proto",
      "syntax = 'proto3'; import 'shared/base.proto'; message Top { Base base = 1; }")};
  std::filesystem::create_directory(folder / "elsewhere");
  command.output = folder / "elsewhere/game.toml";
  const std::string text = init();
  CHECK_HAS(text, "import_paths = [\"../protos\"]");
  CHECK_HAS(text, "[to_client]\nmessage = \"Top\"");
}

BOOST_AUTO_TEST_CASE(overwrites_nothing_unasked_and_never_an_input) {
  folder.write("game.toml", "mine");
  CHECK_HAS(error(), "--force");
  BOOST_TEST(read_file(command.output, 100) == "mine");
  command.force = true;
  CHECK_HAS(init(), "[to_client]");
  command.output = command.schemas[0];
  CHECK_HAS(error(), "would overwrite this input");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace tightwire::test
