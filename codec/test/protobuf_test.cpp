// Anything that a game can send survives, and what is irregular costs about its own bytes.

#include <fmt/format.h>

#include "codec/bits/varint.hpp"
#include "codec/simulate/fidelity.hpp"
#include "codec/test/rig.hpp"

namespace tightwire::test {
namespace {

/// Each datagram must come out the same, both without a baseline and with one, and be modelled.
void check_survives(const std::string& declarations, std::initializer_list<const char*> datagrams,
                    const std::string& syntax = "proto3", const std::string& rules = "") {
  Rig rig(game_of(declarations, rules, syntax));
  Frame frame;
  for (const char* text : datagrams) {
    const ByteBuffer datagram = hex(text);
    for (int i = 0; i < 3; ++i) CHECK_SAME(rig.carry(datagram), datagram);
    if (datagram.empty()) continue;
    BOOST_REQUIRE(rig.work.transcoder.scan(
        *rig.game.plan, *rig.game.plan->model_of(Direction::to_client), datagram, frame));
    CHECK_SAME(rig.work.transcoder.write(frame).value_or(Bytes()), datagram);
  }
}

ByteBuffer delimited(std::uint8_t tag, Bytes content) {
  std::array<std::uint8_t, 8> front{tag};
  return ByteBuffer(front.data(), write_varint(&front[1], content.size())) + content;
}

const std::string world = R"(
message V { float x = 1; float y = 2; }
message E { uint32 id = 1; V at = 2; }
message M { repeated E all = 1; }
)";

/// Seven moving entities, each with `extra(its index)` after its own fields.
ByteBuffer snapshot(const Game& game, int tick, auto extra) {
  ByteBuffer bytes;
  for (int i = 1; i <= 7; ++i) {
    bytes =
        bytes +
        delimited(
            0x0A,
            encode(game, fmt::format("id: {} at {{ x: {} y: {} }}", i, i * tick, 100 - tick), "E") +
                extra(i));
  }
  return bytes;
}

/// The mean size on the wire of the later half of `count` datagrams.
double steady_size(Rig& rig, int count, auto make) {
  double bytes = 0;
  for (int tick = 0; tick < count; ++tick) {
    const ByteBuffer datagram = make(tick);
    CHECK_SAME(rig.carry(datagram), datagram);
    bytes += 2 * tick >= count ? static_cast<double>(rig.wire_bytes) : 0;
  }
  return 2 * bytes / count;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(protobuf)

BOOST_AUTO_TEST_CASE(an_empty_datagram_is_a_message) {
  check_survives("message M { int32 a = 1; }", {"", "08 01", ""});
}
BOOST_AUTO_TEST_CASE(negative_zero_keeps_its_sign) {
  check_survives("message M { double a = 1; }", {"09 00 00 00 00 00 00 00 80"});
}
BOOST_AUTO_TEST_CASE(packed_and_unpacked_runs_mix) {
  check_survives("message M { repeated int32 a = 1; }",
                 {"0a 02 00 01 08 02 0a 01 03", "0a 00", "08 01 08 02"});
}

BOOST_AUTO_TEST_CASE(map_entries_may_lack_parts_and_change_order) {
  check_survives("message M { map<int32, int32> a = 1; }",
                 {"0a 02 08 07", "0a 00", "0a 02 10 05", "0a 04 08 01 10 02 0a 04 08 02 10 03",
                  "0a 04 08 02 10 03 0a 04 08 01 10 02"});
}

BOOST_AUTO_TEST_CASE(unknown_fields_keep_their_places) {
  check_survives("enum E { A = 0; B = 1; } message M { int32 a = 2; E e = 4; repeated M m = 6; }",
                 {"10 01 18 05", "08 05 10 01", "10 01 18 05 20 01 28 09", "20 63",
                  "32 00 38 01 32 02 10 01 38 02"});
  check_survives("message M { int32 a = 1; }", {"08 01 10 05"});
}

BOOST_AUTO_TEST_CASE(zero_differs_from_absence) {
  for (const char* field :
       {"oneof o { int32 a = 1; M m = 2; }", "optional int32 a = 1;", "int32 a = 1;"}) {
    check_survives(fmt::format("message M {{ {} }}", field), {"08 00", "", "08 00", "12 00 08 00"});
  }
}

BOOST_AUTO_TEST_CASE(odd_encodings_survive) {
  check_survives(
      "message M { int32 a = 1; int32 b = 2; string s = 3; }",
      {"08 80 00", "10 01 08 01", "08 01 08 02", "88 00 01", "08 ff ff ff ff ff ff ff ff ff 01",
       "08 ff ff ff ff 0f", "1a 02 c3 28", "1a 81 00 41"});
}

BOOST_AUTO_TEST_CASE(proto2_features_survive) {
  check_survives(
      R"(message M { required int32 a = 1; optional group G = 2 { optional int32 b = 3; } optional M inner = 4; extensions 10 to 20; }
                    extend M { optional float e = 10; })",
      {"08 01 13 18 05 14", "55 00 00 80 3f 58 01", "22 04 22 02 08 01"}, "proto2");
  Rig rig(game_of("message M { extensions 10 to 20; } extend M { optional float e = 10; }",
                  "e = { step = 1 }", "proto2"));
  CHECK_SAME(rig.carry("[e]: 1.25"), encode(rig.game, "[e]: 1"));
}

BOOST_AUTO_TEST_CASE(duplicate_keys_survive) {
  check_survives("message M { repeated M all = 1; int32 id = 2; }",
                 {"0a 02 10 01 0a 02 10 01", "0a 02 10 02 0a 02 10 01 0a 02 10 01"}, "proto3",
                 R"(all = { key = "id" })");
}

BOOST_AUTO_TEST_CASE(a_lossy_rule_never_uncovers_or_hides_an_odd_value) {
  Rig rig(game_of("message M { float v = 1; }", "v = { step = 1 }"));
  const ByteBuffer twice = hex("8d 00 00 00 e0 40  0d cd cc cc 3d");
  CHECK_SAME(rig.carry(twice), twice);
  Rig clamped(game_of("message M { uint32 v = 1; }", "v = { min = 50, max = 60, clamp = true }"));
  CHECK_SAME(clamped.carry(hex("08 b7 00")), hex("08 b7 00"));
}

BOOST_AUTO_TEST_CASE(a_quaternion_in_two_parts_stays_exact) {
  Rig rig(game_of(
      "message Q { float x = 1; float y = 2; float z = 3; float w = 4; } message M { Q q = 1; }",
      "q = { max_angle = 5 }"));
  const ByteBuffer merged =
      encode(rig.game, "q { x: 0.61 w: 0.7924 }") + encode(rig.game, "q { x: 3 }");
  CHECK_SAME(rig.carry(merged), merged);
}

BOOST_AUTO_TEST_CASE(an_unknown_field_costs_about_its_own_bytes) {
  Choices choices(1);
  const auto sizes = [&](auto extra) {
    Rig rig(game_of(world, "all = { key = \"id\" }\n[fields.E]\nat = { step = 1 }"));
    std::vector<double> bytes;
    for (int tick = 1; tick < 20; ++tick) {
      const ByteBuffer datagram = snapshot(rig.game, tick, extra);
      CHECK_SAME(rig.carry(datagram), datagram);
      bytes.push_back(static_cast<double>(rig.wire_bytes));
    }
    return bytes;
  };
  const std::vector<double> plain = sizes([](int) { return ByteBuffer(); });
  const std::vector<double> changing = sizes([&](int) { return hex("7d") + choices.bytes(4); });
  const std::vector<double> repeating =
      sizes([](int i) { return hex("7d") + Choices(i).bytes(4); });
  for (std::size_t i = 0; i < plain.size(); ++i) BOOST_TEST(changing[i] - plain[i] <= 7 * (5 + 2));
  BOOST_TEST(repeating.back() - plain.back() <= 3);
}

BOOST_AUTO_TEST_CASE(keys_pair_elements_that_change_places) {
  const auto size_with = [](const std::string& declarations, const std::string& rule,
                            const char* element) {
    Rig rig(game_of(declarations, rule));
    return steady_size(rig, 40, [&](int tick) {
      std::string text;
      for (int i = 0; i < 10; ++i)
        text += fmt::format(fmt::runtime(element), (i + tick) % 10 + 1,
                            ((i + tick) % 10 + 1) * 1234567);
      return encode(rig.game, text);
    });
  };
  const std::string list =
      "message K { uint32 a = 1; string b = 2; } message E { K k = 1; uint32 v = 2; uint32 n = 3; "
      "} message M { repeated E all = 1; }";
  const char* const element = R"(all {{ k {{ a: 1 b: "{0}" }} v: {1} n: {0} }})";
  BOOST_TEST(size_with(list, "", element) > 30);
  for (const char* key : {R"("k")", R"("k.b")", R"(["k.a", "n"])"})
    BOOST_TEST(size_with(list, fmt::format("all = {{ key = {} }}", key), element) < 14);
}

BOOST_AUTO_TEST_CASE(each_member_of_an_envelope_and_each_stream_has_a_baseline) {
  const std::string body =
      "message B { uint32 camera = 1; fixed32 a = 2; float b = 3; float c = 4; }";
  const auto fields = [](int which) {
    return fmt::format("camera: {} a: {} b: {} c: {}", which, which * 123456789, which * 1.37,
                       which * -9.1);
  };
  Rig envelope(game_of(body + "message M { oneof o { B p = 1; B q = 2; B rare = 3; } }"));
  envelope.carry("rare { " + fields(3) + " }");
  BOOST_TEST(steady_size(envelope, 600, [&](int tick) {
               return encode(envelope.game,
                             (tick % 2 == 0 ? "p { " : "q { ") + fields(1 + tick % 2) + " }");
             }) <= 7);
  envelope.carry("rare { " + fields(3) + " }");
  BOOST_TEST(envelope.wire_bytes <= 11U);

  Rig cameras(game_of(body + "message M { B b = 1; }", "[fields.B]\ncamera = { stream = true }"));
  BOOST_TEST(steady_size(cameras, 200, [&](int tick) {
               return encode(cameras.game, "b { " + fields(1 + tick % 4) + " }");
             }) <= 7);
}

BOOST_AUTO_TEST_CASE(strings_and_wide_ids_that_were_lately_carried_are_cheap) {
  Rig rig(game_of("message M { string item = 1; fixed64 owner = 2; }"));
  Choices choices(1);
  const double size = steady_size(rig, 300, [&](int) {
    Choices one(choices.below(12));
    const std::string item = to_hex(one.bytes(20));
    return encode(rig.game, fmt::format(R"(item: "{}" owner: {})", item, one.bits()));
  });
  BOOST_TEST(size < 16);
}

BOOST_AUTO_TEST_CASE(a_message_within_bytes_is_chosen_by_its_sibling_or_its_url) {
  const std::string inner =
      "import \"google/protobuf/any.proto\"; enum T { NO = 0; MOVE = 1; } message A { float x = 1; "
      "}";
  Rig rig(
      game_of(inner + "message M { bytes payload = 1; T type = 2; google.protobuf.Any any = 3; }",
              "payload = { type_from = \"type\", types = { MOVE = \"A\" } }\nany = { types = "
              "[\"A\"] }\n[fields.A]\nx = { step = 1 }"));
  CHECK_SAME(rig.carry(hex("0a 05 0d 00 00 a0 3f 10 01")), hex("0a 05 0d 00 00 80 3f 10 01"));
  CHECK_SAME(rig.carry(hex("0a 05 0d 00 00 a0 3f 10 02")), hex("0a 05 0d 00 00 a0 3f 10 02"));
  CHECK_SAME(rig.carry(hex("0a 05 0d 00 00 a0 3f 10 01 10 02")),
             hex("0a 05 0d 00 00 a0 3f 10 01 10 02"));
  CHECK_SAME(rig.carry("any { [type.googleapis.com/A] { x: 1.25 } }"),
             encode(rig.game, "any { [type.googleapis.com/A] { x: 1 } }"));
  const char* const other = R"(any { type_url: "x/B" value: "\x0d\x00\x00\xa0\x3f" })";
  CHECK_SAME(rig.carry(other), encode(rig.game, other));
}

BOOST_AUTO_TEST_CASE(a_datagram_past_a_limit_travels_raw) {
  Rig rig(
      game_of("message M { M inner = 1; repeated M all = 2; int64 a = 3; int64 b = 4; int64 c = 5; "
              "int64 d = 6; }"));
  ByteBuffer deep;
  for (int depth = 0; depth < 5000; ++depth) deep = delimited(0x0A, deep);
  ByteBuffer many;
  while (many.size() < 65000) many.insert(many.end(), {0x12, 0x00});
  for (const ByteBuffer& datagram : {deep, many, ByteBuffer(65507, 0x0B)}) {
    const std::uint64_t before = rig.work.counters.raw_sent;
    BOOST_TEST((rig.carry(datagram) == datagram));
    BOOST_TEST(rig.work.counters.raw_sent == before + 1);
  }
}

BOOST_AUTO_TEST_CASE(a_result_that_would_outgrow_a_datagram_travels_as_it_came) {
  Rig rig(game_of("message M { repeated uint32 v = 1; }", "v = { step = 128 }"));
  const ByteBuffer full = delimited(0x0A, ByteBuffer(65500, 127));
  BOOST_TEST((rig.carry(full) == full));
}

BOOST_AUTO_TEST_CASE(a_common_string_arrives_however_many_values_escape) {
  std::string fields;
  for (int i = 1; i <= 50; ++i) fields += fmt::format("double d{0} = {0}; ", i);
  Rig rig(game_of("message E { " + fields + "} message M { string name = 1; repeated E e = 2; }",
                  "name.common = 'hello'\ne = { min = 1, max = 100, max_error = 0.01 }"));
  ByteBuffer datagram = encode(rig.game, "name: 'hello'");
  for (int i = 0; i < 700; ++i) datagram.insert(datagram.end(), {0x12, 0});
  CHECK_SAME(rig.carry(datagram), datagram);
}

BOOST_AUTO_TEST_CASE(a_lossy_rule_takes_no_record_past_its_padding) {
  Rig rig({"syntax = 'proto3'; message M { uint32 a = 1; }",
           "fields.M.a.step = 10\nto_client.framing = [{ field = 'n', type = 'u8' }, "
           "{ message = 'M', size = 'n' }, { pad_to = 3 }]",
           "M"});
  CHECK_SAME(rig.carry(hex("02 086f")), hex("02 086e"));
  CHECK_SAME(rig.carry(hex("02 087f")), hex("02 087f"));
}

BOOST_AUTO_TEST_CASE(a_payload_gets_only_the_rules_of_the_type_that_the_game_reads) {
  const std::string inner = "message P { optional float x = 1; } ";
  const auto rules = [](const char* type) {
    return fmt::format("b = {{ type_from = 't', types = {{ {} = 'P' }} }}\n[fields.P]\nx.step = 1",
                       type);
  };
  Rig rig(game_of(inner + "message M { string t = 1; bytes b = 2; }", rules("'player/move'")));
  const auto sent = [&](const std::string& type) {
    return encode(rig.game, "t: '" + type + "'") + hex("1205 0d 0000a03f");
  };
  CHECK_SAME(rig.carry(sent("wallet/move")), sent("wallet/move"));
  BOOST_TEST((rig.carry(sent("player/move")) != sent("player/move")));

  for (const char* selector :
       {"optional uint32 t = 1 [default = 1];", "oneof o { uint32 t = 1; }"}) {
    BOOST_CHECK_THROW(game_of(inner + "message M { " + selector + " optional bytes b = 2; }",
                              rules("0"), "proto2"),
                      InputError);
  }
}

BOOST_AUTO_TEST_CASE(a_list_in_two_parts_keeps_each_number_on_its_own_axis) {
  Rig rig(game_of("message M { repeated float a = 1 [packed = false]; }",
                  "a = { codec = 'cell', sizes = [9, 99], step = [10, 0.1] }"));
  const ByteBuffer datagram = hex("0a04 00002041 0d 66668640 0d 00000000");  // 10, then 4.2 and 0.
  CHECK_SAME(rig.carry(datagram), datagram);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace tightwire::test
