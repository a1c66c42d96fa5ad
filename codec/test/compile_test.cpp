#include "codec/compile/compile.hpp"

#include <fmt/format.h>
#include <google/protobuf/descriptor.pb.h>

#include <regex>

#include "codec/compile/build/draft.hpp"
#include "codec/simulate/fidelity.hpp"
#include "codec/simulate/plan_judge.hpp"
#include "codec/test/rig.hpp"

namespace tightwire::test {
namespace {

const std::string schema =
    "message V { float x = 1; } message M { float position = 1; uint32 n = 2; string s = 3; V v = "
    "4; repeated V all = 5; bytes b = 6; }";

void check_errors(const std::string& front,
                  std::initializer_list<std::pair<const char*, const char*>> cases) {
  for (const auto& [line, message] : cases) {
    const std::string error = error_of(schema, front + line);
    CHECK_HAS(error, fmt::format("game.toml:{}:", 1 + std::ranges::count(front, '\n')));
    CHECK_HAS(error, message);
  }
}

std::string error_in(const std::filesystem::path& profile) try {
  (void)compile_plan(Profile::load(profile));
  return "no error";
} catch (const InputError& error) {
  return error.what();
}

}  // namespace

BOOST_AUTO_TEST_SUITE(compiling)

BOOST_AUTO_TEST_CASE(the_manuals_examples_compile_and_cost_what_it_says) {
  const std::string proto = blocks_in("docs/profile.md", "proto").at(0);
  const std::regex claim(R"((\w+) = .*# (\d+) bits)");
  std::size_t claims = 0;
  for (const std::string& block : blocks_in("docs/profile.md", "toml")) {
    const bool is_whole = block.starts_with("schema");
    const std::string front =
        block.starts_with("[")
            ? "to_client.message = 'game.World'\nto_server.message = 'game.Packet'\n"
            : "to_client.message = 'game.Player'\n[fields.'game.Player']\n";
    Rig rig(Game(proto, is_whole ? block : front + block, "game.Player"));
    rig.carry(encode(
        rig.game,
        R"(name: "Alice" level: 9 score: 20 position { x: 1 } velocity { x: 1 y: 2 z: 3 } rotation { z: 0.6 w: 0.8 }
                                  yaw: 10 tint { r: 0.2 a: 1 } column: 1 row: 2)",
        "game.Player"));
    for (std::sregex_iterator match(block.begin(), block.end(), claim);
         match != std::sregex_iterator(); ++match, ++claims) {
      BOOST_TEST(rig.bits("game.Player." + match->str(1)) == std::stod(match->str(2)),
                 match->str() << ": " << rig.bits("game.Player." + match->str(1)));
    }
  }
  BOOST_TEST(claims >= 20U);
}

BOOST_AUTO_TEST_CASE(a_rule_that_cannot_hold_names_its_line_and_the_fix) {
  check_errors(
      "to_client.message = 'M'\n[fields.M]\n",
      {
          {"positon = { max_error = 1 }", R"(M has no field "positon"; did you mean "position"?)"},
          {"position = { max_eror = 1 }", R"(did you mean "max_error"?)"},
          {"position = { codec = 'hlaf' }", R"(did you mean "half"?)"},
          {"position = { max_error = 0 }", "above zero"},
          {"position = { max_error = nan }", "finite"},
          {"position = { max_error = '0.5' }", "number"},
          {"position = 0.5", "must be a table"},
          {"position = { min = 5, max = 1, step = 1 }", "swap them"},
          {"position = { min = 0, max = 100 }", "how fine"},
          {"position = { min = 0, max = 100, bits = 4, max_error = 0.1 }", "too few bits"},
          {"position = { max_error = 1, clamp = true }", "needs a range"},
          {"position = { codec = 'half', max_error = 1 }", "does not go with this codec"},
          {"position = { codec = 'angle', step = 1 }", "degrees"},
          {"position = { codec = 'float', exponent_bits = 8, mantissa_bits = 3, bias = 0 }",
           "beyond a float"},
          {"position = { max_angle = 1 }", "several numbers"},
          {"s = { codec = 'quaternion', max_angle = 1 }", "M.s is string"},
          {"v = { max_angle = 1 }", "parts = [...]"},
          {"v = { codec = 'integer', max = 3 }", "no integer field"},
          {"n = { min = -1, max = 3 }", "from 0 to 4294967295"},
          {"n = { key = 'x' }", "only for repeated message fields"},
          {"all = { key = 'y' }", R"(did you mean "x"?)"},
          {"b = { types = { 1 = 'V' } }", "type_from"},
          {"b = { type_from = 'position', types = { 1 = 'V' } }", "enum, string or integer"},
          {"position = { max_error = 1", "inline table"},
      });
  check_errors("", {{"to_client.message = 'N'", R"(did you mean)"},
                    {"to_clients.message = 'M'", R"(did you mean "to_client"?)"},
                    {"", "neither"}});
}

BOOST_AUTO_TEST_CASE(a_framing_that_cannot_hold_names_its_line_and_the_fix) {
  check_errors(
      "[layouts]\nloop = [{ field = 'a', type = 'u8' }]\n[to_client]\n",
      {
          {"framing = [{ message = 'M' }, { field = 'a', type = 'u8' }]", R"(give it a "size")"},
          {"framing = [{ repeat = 'M' }]", "no second one can follow"},
          {"framing = [{ field = 'a', type = 'u16' }]", "did you mean"},
          {"framing = [{ field = 'a', type = 'u8' }, { switch = 'b', cases = { 1 = 'M' } }]",
           R"(did you mean "a"?)"},
          {"framing = [{ field = 'a', type = 'u8' }, { switch = 'a', cases = { 256 = 'M' } }]",
           "can never be this"},
          {"framing = [{ field = 'a', type = 'u8' }, { switch = 'a', cases = { 1 = 'M', 0x1 = 'V' "
           "} }]",
           "listed twice"},
          {"framing = [{ field = 'a', type = 'u8', bits = { x = 3, y = 6 } }]", "overlaps"},
          {"framing = [{ field = 'a', type = 'varint' }, { message = 'M', size = 'a', "
           "includes_header = true }]",
           "counts the bytes of a varint"},
          {"framing = [{ field = 'a', type = 'varint' }, { align = 4 }, { message = 'M', size = "
           "'a' }]",
           "counts the bytes of a varint"},
          {"framing = [{ field = 'a', type = 'u8', zero_bits = 0x40 }, { switch = 'a', cases = { 1 "
           "= 'M' } }]",
           "splits the number"},
          {"framing = [{ layout = 'lop' }]", R"(did you mean "loop"?)"},
          {"framing = [{ size = 3 }]", "needs one of these keys"},
      });
  CHECK_HAS(error_of(schema, "layouts.a = [{ layout = 'a' }]\nto_client.framing = 'a'"),
            "contains itself");
  std::string doubling = "to_client.framing = 'l0'\nlayouts.l60 = []\n";
  for (int i = 0; i < 60; ++i)
    doubling +=
        fmt::format("layouts.l{0} = [{{ layout = 'l{1}' }}, {{ layout = 'l{1}' }}]\n", i, i + 1);
  CHECK_HAS(error_of(schema, doubling), "200 parts at most");
}

BOOST_AUTO_TEST_CASE(lossy_rules_are_refused_under_a_checksum_and_where_messages_may_be_cut) {
  const std::string lossy = "\nfields.M.position.max_error = 1";
  CHECK_HAS(error_of(schema, "to_client.framing = [{ message = 'M' }, { trailer = 32 }]" + lossy),
            "covers_body = false");
  CHECK_HAS(error_of(schema,
                     "to_client.framing = [{ field = 'crc', type = 'u32le', checksum = true }, { "
                     "message = 'M' }]" +
                         lossy),
            "covers_body = false");
  CHECK_HAS(error_of(schema, "transport = 'enet_checksum'\nto_client.message = 'M'" + lossy),
            "the transport's checksum");
  CHECK_HAS(error_of(schema, "transport = 'kcp'\nto_client.message = 'M'" + lossy),
            "whole_messages = true");
  BOOST_TEST(error_of(schema, "transport = 'kcp'\nto_client.message = 'M'\nfields.M.n.max = 9") ==
             "no error");

  Game game("syntax = 'proto3';" + schema,
            "transport = 'kcp'\nwhole_messages = true\nto_client.message = 'M'" + lossy, "M");
  const auto segment = [](const char* fragment, const char* payload) {
    return hex(fmt::format("01000000 51 {} 2000 00000000 00000000 00000000 02000000 {}", fragment,
                           payload));
  };
  BOOST_CHECK_NO_THROW(game.train({segment("00", "1001")}));
  BOOST_CHECK_THROW(game.train({segment("01", "1001")}), InputError);
  BOOST_CHECK_THROW(game.train({segment("00", "0d00")}), InputError);
}

BOOST_AUTO_TEST_CASE(each_of_many_cases_leads_to_its_own_message) {
  std::string cases;
  for (int type = 1; type < 200; type += 2) cases += fmt::format("{} = 'M', ", type);
  Rig rig({"syntax = 'proto3'; message M { float x = 1; }",
           "fields.M.x.step = 1\nto_client.framing = [{ field = 't', type = 'u8' }, "
           "{ switch = 't', cases = { " +
               cases + "255 = 'M' } }]",
           "M"});
  for (std::uint8_t type = 0; type < 200; ++type)
    CHECK_SAME(rig.carry(ByteBuffer{type} + hex("0d 0000a03f")),
               ByteBuffer{type} + hex(type % 2 == 0 ? "0d 0000a03f" : "0d 0000803f"));
}

BOOST_AUTO_TEST_CASE(no_rule_rounds_the_field_that_tells_a_type) {
  CHECK_HAS(error_of("message M { uint32 t = 1; uint32 n = 2; bytes b = 3; }",
                     "to_client.message = 'M'\n[fields.M]\ng = { step = 10, parts = ['t', 'n'] }\n"
                     "b = { type_from = 't', types = { 11 = 'M' } }"),
            "must not have a lossy rule");
}

BOOST_AUTO_TEST_CASE(a_type_or_size_past_32_bits_is_not_taken_for_its_low_half) {
  Rig rig(Game("syntax = 'proto3';" + schema,
               "to_client.framing = [{ field = 't', type = 'u64le' }, { field = 'n', type = "
               "'varint' }, { switch = 't', cases = { 1 = 'M' }, size = 'n' }]\n"
               "fields.M.position.step = 1",
               "M"));
  CHECK_SAME(rig.carry(hex("0100000000000000 05 0d0000a03f")),
             hex("0100000000000000 05 0d0000803f"));
  for (const char* wide :
       {"0100000001000000 05 0d0000a03f", "0100000000000000 8580808010 0d0000a03f"})
    CHECK_SAME(rig.carry(hex(wide)), hex(wide));
}

BOOST_AUTO_TEST_CASE(a_datagram_with_one_of_its_zero_bits_set_is_left_alone) {
  Rig rig(Game("syntax = 'proto3';" + schema,
               "to_client.framing = [{ field = 'f', type = 'u8', zero_bits = 0x40 }, { message = "
               "'M' }]\nfields.M.position.step = 1",
               "M"));
  CHECK_SAME(rig.carry(hex("81 0d0000a03f")), hex("81 0d0000803f"));
  CHECK_SAME(rig.carry(hex("c1 0d0000a03f")), hex("c1 0d0000a03f"));
}

BOOST_AUTO_TEST_CASE(a_plan_of_countless_empty_parts_is_refused_before_it_fills_memory) {
  pb::Plan plan;
  pb::Node& node = *plan.add_nodes();
  for (std::size_t i = 0; i < max_plan_fields; ++i) node.add_lanes();
  BOOST_CHECK_EXCEPTION((void)Plan::load(seal(plan)), PlanError, [](const PlanError& error) {
    return std::string_view(error.what()) == "it has more parts than a plan may";
  });
}

BOOST_AUTO_TEST_CASE(the_plans_judge_sees_what_became_of_an_unknown_field) {
  const Game game = game_of(schema, "position.step = 1");
  PlanJudge judge(*game.plan);
  const ByteBuffer sent = hex("0d0000a03f 7801");
  BOOST_TEST(judge.compare(Direction::to_client, sent, hex("0d0000803f 7801")) == "");
  for (const char* wrong : {"0d0000803f 7802", "0d0000803f", "ffffff"})
    BOOST_TEST(judge.compare(Direction::to_client, sent, hex(wrong)) != "", wrong);
}

BOOST_AUTO_TEST_CASE(a_length_that_lies_or_a_huge_count_travels_raw) {
  Rig rig(
      Game("syntax = 'proto3';" + schema,
           "to_client.framing = [{ field = 'n', type = 'u32le' }, { repeat = 'r', count = 'n' }]\n"
           "layouts.r = [{ field = 'size', type = 'u8' }, { message = 'M', size = 'size' }]",
           "M"));
  for (const char* text :
       {"01000000 03 1001", "01000000 01 1001", "02000000 02 1001", "ffffff7f 00 00 00", "0100"}) {
    const std::uint64_t before = rig.work.counters.raw_sent;
    CHECK_SAME(rig.carry(hex(text)), hex(text));
    BOOST_TEST(rig.work.counters.raw_sent == before + 1);
  }
}

BOOST_AUTO_TEST_CASE(a_profile_as_people_save_it_gives_the_same_plan) {
  const TemporaryFolder folder;
  folder.write(
      "protos/game.proto",
      "\xEF\xBB\xBFsyntax = \"proto3\";\r\npackage a.b;\r\nmessage M { float x = 1; }\r\n");
  const auto plan_of = [&](std::string_view text) {
    return compile_plan(Profile::load(folder.write("game.toml", text)));
  };
  const ByteBuffer clean = plan_of(
      "schema = [\"protos/game.proto\"]\n[to_client]\nmessage = \"a.b.M\"\n[fields.\"a.b.M\"]\nx = "
      "{ max_error = 1.0 }\n");
  BOOST_TEST(
      (clean == plan_of("\xEF\xBB\xBFschema\t=\t'protos\\game.proto'\r\n\r\n[to_client]"
                        "\r\n\tmessage = 'a.b.M' # note\r\n[fields.a.b.M]\r\nx.max_error = 1")));
  CHECK_HAS(error_in(folder.write("wide.toml", std::string("\xFF\xFEs\0", 4))), "UTF-16");
}

BOOST_AUTO_TEST_CASE(a_descriptor_set_gives_the_same_plan_as_its_source) {
  const Game game = game_of(schema, "position = { step = 1 }");
  google::protobuf::FileDescriptorSet set;
  game.root->file()->CopyTo(set.add_file());
  const TemporaryFolder folder;
  folder.write("game.pb", set.SerializeAsString());
  BOOST_TEST((compile_plan(Profile::load(folder.write(
                  "game.toml", "schema = 'game.pb'\n" + game.profile_text))) == game.plan->file));
}

BOOST_AUTO_TEST_CASE(a_broken_schema_names_its_file_and_line) {
  const TemporaryFolder folder;
  const std::filesystem::path profile =
      folder.write("game.toml", "\nschema = 'game.proto'\nto_client.message = 'M'");
  CHECK_HAS(error_in(profile), "game.toml:2:1: ");
  folder.write("game.proto", "syntax = 'proto3';\nimport 'gone.proto';");
  CHECK_HAS(error_in(profile), "game.proto:2:1: Import \"gone.proto\"");
  folder.write("game.proto", "syntax = 'proto3';\nmessage M {\n  flaot x = 1;\n}");
  CHECK_HAS(error_in(profile), "game.proto:3:3: \"flaot\" is not defined");
  CHECK_HAS(error_in(folder.write("huge.toml", std::string(5 << 20, '#'))), "limit of 4 MiB");
}

BOOST_AUTO_TEST_CASE(a_schema_of_2000_messages_over_many_files_compiles_and_carries) {
  const TemporaryFolder folder;
  folder.write("lib/common/options.proto",
               R"(syntax = "proto2"; import "google/protobuf/descriptor.proto";
                                              extend google.protobuf.FieldOptions { optional bool hot = 50000; })");
  std::string imports;
  std::string members;
  for (int file = 0; file < 40; ++file) {
    std::string text =
        R"(syntax = "proto3"; import "common/options.proto"; import "google/protobuf/timestamp.proto"; import "google/protobuf/struct.proto";)";
    for (int n = 50 * file; n < 50 * file + 50; ++n) {
      text += fmt::format(
          "message T{0} {{ float x = 1 [(hot) = true]; string s = 2; google.protobuf.Timestamp at "
          "= 3; google.protobuf.Struct more = 4; "
          "T{1} next = 5; repeated T{0} kids = 6; map<string, int64> m = 7; }}\n",
          n, 50 * file + (n + 1) % 50);
      members += fmt::format("T{0} t{0} = {1};\n", n, n + 1);
    }
    folder.write(fmt::format("src/f{}.proto", file), text);
    imports += fmt::format("import \"f{}.proto\";\n", file);
  }
  folder.write("src/all.proto",
               "syntax = 'proto3';\n" + imports + "message M { oneof o {\n" + members + "} }");
  Game game = game_of("message M {}");
  game.profile = std::make_shared<Profile>(
      Profile::load(folder.write("game.toml",
                                 "schema = 'src/all.proto'\nimport_paths = "
                                 "['lib']\nto_client.message = 'M'\nfields.T1999.x.step = 1")));
  game.plan = Plan::load(compile_plan(*game.profile));
  Rig rig(game);
  const char* const rest =
      R"(at { seconds: 5 } more { fields { key: "k" value { number_value: 2 } } } next { next { s: "deep" } } })";
  CHECK_SAME(rig.carry(std::string("t1999 { x: 1.25 ") + rest),
             encode(game, std::string("t1999 { x: 1 ") + rest));
}

BOOST_AUTO_TEST_CASE(a_damaged_plan_is_refused) {
  const ByteBuffer file = game_of(schema).plan->file;
  for (std::size_t at = 0; at < file.size(); at += 7) {
    ByteBuffer damaged = file;
    damaged[at] ^= 0x10;
    BOOST_CHECK_THROW((void)Plan::load(damaged), PlanError);
    BOOST_CHECK_THROW((void)Plan::load(Bytes(file).first(at)), PlanError);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace tightwire::test
