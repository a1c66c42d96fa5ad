// The known values of each field codec, and the numbers that other codecs got wrong.

#include <fmt/format.h>

#include <cmath>

#include "codec/simulate/fidelity.hpp"
#include "codec/test/rig.hpp"

namespace tightwire::test {
namespace {

const std::string vectors = R"(
message V { float x = 1; float y = 2; float z = 3; }
message Q { float x = 1; float y = 2; float z = 3; float w = 4; }
)";

/// The bits of the first datagram on a link, which must be faithful.
double bits_of(const std::string& fields, const std::string& rules, const std::string& text) {
  // The filler makes sure that coding beats sending it raw.
  Rig rig(game_of(vectors + "message M { " + fields + " fixed64 filler = 999; }",
                  rules + "\nfiller = { codec = \"constant\", value = 1 }"));
  const ByteBuffer sent = encode(rig.game, text + " filler: 1");
  BOOST_TEST(Fidelity(*rig.game.profile, *rig.game.root).compare(sent, rig.carry(sent)) == "");
  BOOST_TEST(rig.bits("exceptions") == 0);
  return rig.bits();
}

/// One optional float under a rule, so that zero is on the wire too.
struct FloatRig : Rig {
  explicit FloatRig(const std::string& rule)
      : Rig(game_of("message M { optional float v = 1; uint32 next = 2; }",
                    "v = { " + rule + " }")) {}

  Cell bits_after(Cell bits) {
    ByteBuffer datagram = hex("0d 00000000 10 07");
    store(&datagram[1], bits);
    const ByteBuffer got = carry(datagram);
    BOOST_REQUIRE_EQUAL(got.size(), 7U);
    BOOST_REQUIRE_EQUAL(got[6], 7);
    return load<Cell>(&got[1]);
  }
  float after(float value) { return std::bit_cast<float>(bits_after(std::bit_cast<Cell>(value))); }
};

void check_exact(const std::string& fields, const std::string& rules,
                 std::initializer_list<const char*> texts) {
  Rig rig(game_of(vectors + "message M { " + fields + " }", rules));
  for (const char* text : texts) CHECK_SAME(rig.carry(text), encode(rig.game, text));
}

/// The greatest angle by which any of the quaternions is off after two hops.
double worst_angle(const std::string& rule, std::initializer_list<const char*> texts) {
  Rig rig(game_of(vectors + "message M { Q q = 1; }", "q = { " + rule + " }"));
  Fidelity fidelity(*rig.game.profile, *rig.game.root);
  for (const char* text : texts) {
    const ByteBuffer sent = encode(rig.game, fmt::format("q {{ {} }}", text));
    const ByteBuffer once = rig.carry(sent);
    BOOST_TEST(fidelity.compare(sent, once) == "");
    CHECK_SAME(rig.carry(once), once);
  }
  return fidelity.errors.fields["M.q"].worst;
}

const char* const tilted = "q { x: -0.97978 y: 0.01046 z: -0.07568 w: 0.18494 }";

}  // namespace

BOOST_AUTO_TEST_SUITE(codecs)

BOOST_AUTO_TEST_CASE(a_short_name_is_its_length_and_its_bytes) {
  BOOST_TEST(bits_of("string name = 1;", "name = { max_length = 128 }", R"(name: "Alice")") ==
             8 + 40);
  BOOST_TEST(
      bits_of("repeated uint32 a = 1;", "a = { max_length = 7, max = 255 }", "a: [1, 2, 3]") == 24);
  check_exact("string name = 1; repeated uint32 a = 2;",
              "name = { max_length = 2 }\na = { max_length = 2 }",
              {R"(name: "too long" a: [1, 2, 3])"});
}

BOOST_AUTO_TEST_CASE(a_common_value_is_one_bit) {
  const std::string rule = "v = { common = 7, max = 255 }";
  BOOST_TEST(bits_of("uint32 v = 1;", rule, "v: 7") == 1);
  BOOST_TEST(bits_of("uint32 v = 1;", rule, "v: 8") == 9);
  BOOST_TEST(bits_of("float v = 1;", "v = { common = 1.5 }", "v: 3.25") == 33);
  BOOST_TEST(bits_of("string v = 1;", R"(v = { common = "none" })", R"(v: "none")") == 1);
  BOOST_TEST(bits_of("V v = 1;", R"(v = { codec = "half", common = [1, 1, 1] })",
                     "v { x: 1 y: 1 z: 1 }") == 1);
  BOOST_TEST(bits_of("V v = 1;", R"(v = { codec = "half", common = [1, 1, 1] })",
                     "v { x: 2 y: 1 z: 1 }") == 49);
  BOOST_TEST(bits_of("Q q = 1;", "q = { max_angle = 1, common = [0, 0, 0, 1] }", "q { w: 1 }") ==
             1);
}

BOOST_AUTO_TEST_CASE(a_player_status_is_32_bits) {
  BOOST_TEST(
      bits_of("uint32 sex = 1; uint32 level = 2; uint32 hp = 3; uint32 mp = 4;",
              "sex = { max = 1 }\nlevel = { max = 99 }\nhp = { max = 9999 }\nmp = { max = 999 }",
              "sex: 1 level: 99 hp: 9999 mp: 0") == 32);
  BOOST_TEST(bits_of("enum E { A = 0; B = 5; } E e = 1; bool b = 2;", "", "e: B b: true") == 4);
}

BOOST_AUTO_TEST_CASE(ranges_may_be_negative_or_span_64_bits) {
  BOOST_TEST(bits_of("sint32 v = 1;", "v = { min = -100, max = -37 }", "v: -64") == 6);
  BOOST_TEST(bits_of("int64 v = 1;",
                     "v = { min = -9223372036854775808, max = 9223372036854775807 }",
                     "v: -9223372036854775808") == 64);
  BOOST_TEST(bits_of("uint64 v = 1;", R"(v = { max = "18446744073709551615" })",
                     "v: 18446744073709551615") == 64);
}

BOOST_AUTO_TEST_CASE(fixed_point_takes_its_width) {
  BOOST_TEST(bits_of("V v = 1;", "v = { min = -300, max = 300, step = 0.01 }",
                     "v { x: -300 y: 1.234 z: 300 }") == 48);
  BOOST_TEST(bits_of("double v = 1;", "v = { min = 0, max = 400, step = 0.01 }", "v: 399.996") ==
             16);
}

BOOST_AUTO_TEST_CASE(a_dropped_axis_is_free_and_any_other_value_arrives) {
  BOOST_TEST(bits_of("float z = 1;", R"(z = { codec = "constant" })", "") == 0);
  check_exact("V v = 1;", R"(v = { z = { codec = "constant" } })",
              {"v { x: 1 }", "v { x: 1 z: 0.25 }"});
}

BOOST_AUTO_TEST_CASE(a_grid_cell_is_one_index) {
  BOOST_TEST(bits_of("uint32 x = 1; uint32 y = 2;",
                     R"(square = { codec = "cell", sizes = [9, 9], parts = ["x", "y"] })",
                     "x: 8 y: 8") == 7);
  BOOST_TEST(bits_of("V v = 1;", R"(v = { codec = "cell", sizes = [5, 5, 5] })",
                     "v { x: 4 y: 3 z: 4 }") == 7);
  check_exact("repeated int32 at = 1;", R"(at = { codec = "cell", sizes = [9, 9] })",
              {"at: [8, 3]", "at: [9, -1, 2, 2]", "at: [1, 2, 3]"});
}

BOOST_AUTO_TEST_CASE(an_integer_pair_keeps_its_signs) {
  const std::string rule = R"(at = { codec = "pair", parts = ["x", "y"] })";
  BOOST_TEST(bits_of("int32 x = 1; int32 y = 2;", rule, "x: 1 y: -1") == 64);
  check_exact("int32 x = 1; int32 y = 2;", rule, {"x: 1 y: -1", "x: -2147483648 y: 2147483647"});
}

BOOST_AUTO_TEST_CASE(a_color_is_32_bits_and_hdr_arrives) {
  BOOST_TEST(
      bits_of("Q c = 1;", R"(c = { codec = "color" })", "c { x: 0.2 y: 0.41 z: 1 w: 0.5 }") == 32);
  BOOST_TEST(FloatRig(R"(codec = "colour")").after(1.001F) == 1.001F);
}

BOOST_AUTO_TEST_CASE(an_angle_is_8_bits_and_keeps_its_turns) {
  const std::string rule = R"(codec = "angle", unit = "degrees", step = 2)";
  BOOST_TEST(bits_of("float v = 1;", "v = { " + rule + " }", "v: 359.1") == 8);
  BOOST_TEST(bits_of("float v = 1;", "v = { " + rule + ", min = -180, max = 180 }", "v: -90.9") ==
             8);
  FloatRig rig(rule);
  BOOST_TEST(rig.after(-90) == -90);
  BOOST_TEST(rig.after(726) == 726);
  BOOST_TEST(rig.after(44.9F) == 44);
  FloatRig normalized(rule + ", normalize = true");
  BOOST_TEST(normalized.after(-90) == 270);
  BOOST_TEST(normalized.after(726) == 6);
  BOOST_TEST(
      std::abs(FloatRig(R"(codec = "angle", unit = "radians", max_error = 0.01)").after(3.005F) -
               3.005F) <= 0.01);
}

BOOST_AUTO_TEST_CASE(an_angle_that_wraps_is_a_small_change) {
  const auto cost = [](float from, float to) {
    FloatRig rig(R"(codec = "angle", unit = "degrees", step = 0.125)");
    for (const float value : {from - 4, from - 2, from}) rig.after(value);
    BOOST_TEST(rig.after(to) == to);
    return rig.bits("M.v");
  };
  BOOST_TEST(cost(359, 1) <= cost(100, 102) + 2);
  BOOST_TEST(cost(359, 1) + 6 < cost(359, 180));
}

BOOST_AUTO_TEST_CASE(dropping_w_takes_49_or_97_bits_and_states_its_bound) {
  BOOST_TEST(bits_of("Q q = 1;", R"(q = { codec = "quaternion_drop_w", bits = 16 })", tilted) ==
             49);
  BOOST_TEST(bits_of("Q q = 1;", R"(q = { codec = "quaternion_drop_w", bits = 32 })", tilted) ==
             97);
  const double near_zero =
      worst_angle(R"(codec = "quaternion_drop_w", bits = 16)",
                  {"x: 0.57735 y: 0.57735 z: 0.57735", "x: 0.6 y: 0.8 w: -0.001"});
  BOOST_TEST(near_zero > 0.1);
  BOOST_TEST(near_zero < 0.85);
}

BOOST_AUTO_TEST_CASE(smallest_three_picks_its_bits_and_takes_any_names) {
  BOOST_TEST(bits_of("Q q = 1;", "q = { max_angle = 0.7 }", tilted) == 3 + 3 * 8);
  BOOST_TEST(bits_of("Q q = 1;", "q = { max_angle = 0.1 }", tilted) == 3 + 3 * 11);
  BOOST_TEST(bits_of("double s = 1; double i = 2; double j = 3; double k = 4;",
                     R"(q = { max_angle = 0.7, parts = ["i", "j", "k", "s"] })",
                     "s: 0.6 j: -0.8") == 27);
  BOOST_TEST(bits_of("repeated float q = 1;",
                     R"(q = { max_angle = 0.7, parts = ["w", "x", "y", "z"] })",
                     "q: [0.6, 0, -0.8, 0]") == 27);
}

BOOST_AUTO_TEST_CASE(awkward_quaternions_hold_the_angle_and_the_sign) {
  for (const char* codec : {"quaternion", "quaternion_euler", "quaternion_drop_w"}) {
    const std::string rule = fmt::format(R"(codec = "{}", max_angle = 0.3)", codec);
    BOOST_TEST(worst_angle(
                   rule, {"x: -0.97978 y: 0.01046 z: -0.07568 w: 0.18494",
                          "x: 0.5 y: 0.5 z: 0.5 w: 0.5", "x: -0.001 w: -1",
                          "x: 0.70709 y: 0.01 w: 0.70705", "x: 0.1 y: 0.7 z: -0.1 w: 0.7"}) <= 0.3);
    check_exact("Q q = 1;", "q = { " + rule + " }",
                {"q { w: 1 }", "q { }", "q { w: 2 }", "q { x: nan w: 1 }"});
  }
}

BOOST_AUTO_TEST_CASE(euler_angles_hold_at_gimbal_lock_without_an_escape) {
  for (const char* text :
       {"q { x: 0.1 y: 0.7 z: -0.1 w: 0.7 }", "q { x: 0.5 y: -0.5 z: 0.5 w: 0.5 }"}) {
    BOOST_TEST(bits_of("Q q = 1;", R"(q = { codec = "quaternion_euler", bits = 10 })", text) == 31);
  }
}

BOOST_AUTO_TEST_CASE(one_axis_is_one_angle_and_a_tilt_arrives) {
  const std::string rule = R"(q = { codec = "quaternion_axis", axis = "z", bits = 10 })";
  BOOST_TEST(bits_of("Q q = 1;", rule, "q { z: 0.6 w: -0.8 }") == 10);
  check_exact("Q q = 1;", rule, {tilted});
}

BOOST_AUTO_TEST_CASE(half_floats_round_to_nearest_even) {
  BOOST_TEST(bits_of("float a = 1; float b = 2;",
                     R"(both = { codec = "half", parts = ["a", "b"] })", "a: 1.1 b: -2.2") == 32);
  FloatRig rig(R"(codec = "half")");
  BOOST_TEST(rig.after(6.0975552e-05F) == 1023 * 0x1p-24F);
  BOOST_TEST(rig.bits_after(0x33400000) == std::bit_cast<Cell>(0x1p-24F));
  BOOST_TEST(rig.bits_after(0x33000000) == 0U);
  BOOST_TEST(rig.after(2049) == 2048);
  BOOST_TEST(rig.after(2051) == 2052);
  BOOST_TEST(rig.after(70000) == 70000);
}

BOOST_AUTO_TEST_CASE(custom_floats_have_their_known_values) {
  BOOST_TEST(FloatRig(R"(codec = "float", exponent_bits = 5, mantissa_bits = 10, bias = 8)")
                 .after(1000000) == 999936);
  const std::string neither =
      R"(codec = "float", exponent_bits = 5, mantissa_bits = 10, bias = 15, reserved = "neither")";
  FloatRig clamped(neither + ", clamp = true");
  BOOST_TEST(clamped.after(0) == 0x1p-15F);
  BOOST_TEST(clamped.after(HUGE_VALF) == 131008);
  BOOST_TEST(clamped.after(NAN) == 131008);
  BOOST_TEST(FloatRig(neither).after(0) == 0);
  BOOST_TEST(
      bits_of(
          "V v = 1;",
          R"(v = { codec = "float", exponent_bits = 4, mantissa_bits = 5, bias = 9, reserved = "zero" })",
          "v { x: 126 y: -0.01 }") == 30);
}

BOOST_AUTO_TEST_CASE(a_relative_error_picks_a_custom_float) {
  BOOST_TEST(bits_of("float v = 1;", "v = { max_relative_error = 0.01, min = 0.01, max = 100 }",
                     "v: -33.3") == 1 + 4 + 6);
  FloatRig rig("max_relative_error = 0.01");
  for (const float value : {1e-30F, -3.3F, 12345.678F, 1e-44F})
    BOOST_TEST(std::abs(rig.after(value) - value) <= 0.01 * std::abs(value));
}

BOOST_AUTO_TEST_CASE(a_transform_is_82_bits) {
  const std::string rules = R"(p = { min = -300, max = 300, step = 0.01, y = { common = 0 } }
q = { codec = "quaternion_drop_w", bits = 16 })";
  BOOST_TEST(bits_of("V p = 1; Q q = 2;", rules, std::string("p { x: 12.5 z: -7.25 } ") + tilted) ==
             82);
  BOOST_TEST(bits_of("V p = 1; Q q = 2;", rules,
                     std::string("p { x: 12.5 y: 1 z: -7.25 } ") + tilted) == 98);
}

BOOST_AUTO_TEST_CASE(rules_reach_lists_maps_and_oneofs) {
  Rig rig(game_of(
      "message M { repeated double a = 1; map<int32, float> m = 2; oneof o { float f = 3; sint64 i "
      "= 4; } repeated float u = 5 [packed = false]; }",
      "a = { step = 1 }\nm = { step = 1 }\nf = { step = 1 }\ni = { step = 10 }\nu = { step = 1 }"));
  CHECK_SAME(rig.carry("a: [1.2, 0.2] m { key: 3 value: 2.7 } f: 0.1 u: 4.4"),
             encode(rig.game, "a: [1, 0] m { key: 3 value: 3 } f: 0 u: 4"));
  CHECK_SAME(rig.carry("i: -26"), encode(rig.game, "i: -30"));
}

BOOST_AUTO_TEST_CASE(an_outer_rule_wins_over_the_types_own) {
  Rig rig(game_of(vectors + "message M { V coarse = 1; V fine = 2; }",
                  "coarse = { step = 10 }\n[fields.V]\nx = { step = 1 }"));
  CHECK_SAME(rig.carry("coarse { x: 12.3 } fine { x: 12.3 y: 0.3 }"),
             encode(rig.game, "coarse { x: 10 } fine { x: 12 y: 0.3 }"));
}

BOOST_AUTO_TEST_CASE(values_between_grid_points_round_or_escape) {
  FloatRig rig("step = 0.01");
  BOOST_TEST(rig.after(0.005F) == 0);
  BOOST_TEST(rig.after(0.105F) == 0.1F);
  BOOST_TEST(rig.after(-33.34F) == -33.34F);
  BOOST_TEST(rig.after(9.995F) == 9.995F);
}

BOOST_AUTO_TEST_CASE(the_ends_of_a_range_are_in_it) {
  FloatRig wide("min = 0, max = 16777215, step = 1");
  for (const float value : {16777215.0F, 8388609.0F}) BOOST_TEST(wide.after(value) == value);
  BOOST_TEST(bits_of("float v = 1;", "v = { min = 0, max = 0.05, step = 0.01 }", "v: 0.05") == 3);
  BOOST_TEST(FloatRig("min = 0, max = 0.05, step = 0.01").after(0.05F) == 0.05F);
}

BOOST_AUTO_TEST_CASE(nothing_is_clamped_unless_a_rule_asks) {
  BOOST_TEST(FloatRig("min = -2048, max = 2048, step = 1").after(2500.25F) == 2500.25F);
  BOOST_TEST(FloatRig("min = -2048, max = 2048, step = 1, clamp = true").after(2500) == 2048);
  for (const char* rule : {"max_error = 0.1", R"(codec = "half")", R"(codec = "color")",
                           "max_relative_error = 0.1", R"(codec = "constant")",
                           R"(codec = "angle", unit = "degrees", step = 2, normalize = true)"}) {
    FloatRig rig(rule);
    for (const Cell bits : {0x7FC00001U, 0x7F800001U, 0x7F800000U, 0xFF800000U})
      BOOST_TEST(rig.bits_after(bits) == bits);
  }
}

BOOST_AUTO_TEST_CASE(a_value_at_rest_does_not_jitter) {
  FloatRig rig("step = 0.01");
  float value = 0.02F;
  for (int i = 0; i < 100; ++i) value = rig.after(value);
  BOOST_TEST(value == 0.02F);
  Rig bare(game_of("message M { float v = 1; }", "v = { step = 0.01 }"));
  for (int i = 0; i < 100; ++i) CHECK_SAME(bare.carry("v: 10.003"), encode(bare.game, "v: 10"));
}

BOOST_AUTO_TEST_CASE(a_million_steps_build_up_no_error) {
  FloatRig rig("step = 0.01");
  float value = 0;
  float last = 0;
  for (int i = 0; i < 1'000'000; ++i) last = rig.after(value += 0.01F);
  BOOST_TEST(last == FloatRig("step = 0.01").after(value));
}

BOOST_AUTO_TEST_CASE(a_bound_finer_than_the_float_is_exact) {
  FloatRig rig("max_error = 0.001");
  for (const float value : {1e6F, 1000000.0625F, 1e30F}) BOOST_TEST(rig.after(value) == value);
}

BOOST_AUTO_TEST_CASE(int64_swings_from_end_to_end) {
  check_exact("int64 v = 1; sint64 s = 2;", "",
              {"v: 9223372036854775807 s: -9223372036854775808",
               "v: -9223372036854775808 s: 9223372036854775807", "v: 9223372036854775807"});
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace tightwire::test
