// Rules that bear on the same fields.

#include "codec/test/rig.hpp"

namespace tightwire::test {

BOOST_AUTO_TEST_SUITE(overlapping_rules)

BOOST_AUTO_TEST_CASE(a_rule_reaches_the_messages_within_bytes_beneath_it) {
  const auto x_under = [](const std::string& rule) {
    Rig rig(
        game_of("message P { float x = 1; } message E { uint32 t = 1; bytes b = 2; float y = 3; } "
                "message M { E e = 1; }",
                "e = { " + rule +
                    " }\n[fields.E]\nb = { type_from = 't', types = { 1 = 'P' } "
                    "}\n[fields.P]\nx.step = 1"));
    const ByteBuffer got = rig.carry(hex("0a09 0801 1205 0d cdcca43f"));  // x is 1.2875.
    return load<float>(&got[got.size() - 4]);
  };
  BOOST_TEST(x_under("") == 1);
  BOOST_TEST(x_under("step = 0.25") == 1.25);
  BOOST_TEST(x_under("codec = 'exact'") == 1.2875F);
}

BOOST_AUTO_TEST_CASE(a_rule_for_one_inner_field_does_not_loosen_another) {
  Rig rig(game_of(
      "message V { float x = 1; float y = 2; } message E { V v = 1; } message M { E e = 1; }",
      "e.v.x.step = 1\n[fields.E]\nv = { step = 10, y = { step = 0.5 } }"));
  CHECK_SAME(rig.carry("e { v { x: 1.25 y: 3.5 } }"), encode(rig.game, "e { v { x: 1 y: 3.5 } }"));
}

BOOST_AUTO_TEST_CASE(a_common_list_puts_no_id_under_a_rule_for_floats) {
  CHECK_HAS(error_of("message I { uint32 id = 1; float x = 2; } message M { I i = 1; }",
                     "to_client.message = 'M'\nfields.M.i = { max_error = 2, common = [0, 0] }"),
            R"(would put "id" under this rule)");
}

BOOST_AUTO_TEST_CASE(no_rule_silently_drops_what_another_says_of_something_else) {
  const auto plan_with = [](const std::string& outer, const std::string& inner) {
    return game_of(
               "message P { uint32 id = 1; float x = 2; uint32 hp = 3; } message M { W w = 1; } "
               "message W { repeated P list = 1; map<int32, P> by_id = 2; map<int32, string> names "
               "= 3; }",
               outer + "\n[fields.W]\n" + inner)
        .plan->file;
  };
  const auto has_effect = [&](const std::string& outer, const std::string& inner,
                              const char* more) {
    return plan_with(outer, inner + more) != plan_with(outer, inner);
  };
  BOOST_TEST(has_effect("w.list.max_error = 1", "", "list.key = 'id'"));
  BOOST_TEST(has_effect("", "names.max_length = 8\n", "names.dictionary = ['Alice']"));
  BOOST_TEST(has_effect("w = { max_error = 1, list.codec = 'exact' }", "by_id.max_length = 8\n",
                        "[fields.P]\nhp.max = 9"));
}

BOOST_AUTO_TEST_CASE(each_number_takes_the_outermost_rule_that_reaches_it) {
  const std::string nested =
      "message B { uint32 n = 1; float x = 2; } message A { B b = 1; } message M { A a = 1; }";
  const std::string loose = "\n[fields.B]\nn = { step = 10 }\nx = { step = 10 }";
  for (const auto& [rules, arrives] : std::vector<std::pair<std::string, std::string>>{
           {"a.step = 1\n[fields.A]\nb.codec = 'exact'", "n: 13 x: 13"},
           {"a.step = 1\n[fields.A]\nb = { codec = 'integer', max = 99 }", "n: 13 x: 13"},
           {"a.step = 1\n[fields.A]\nb.n.codec = 'exact'", "n: 13 x: 13"},
           {"a = { step = 1, b = { codec = 'integer', max = 99 } }", "n: 13 x: 13"},
           {"a.b.x.step = 1\n[fields.A]\nb.n.max_error = 1", "n: 12 x: 13"},
           {"a.step = 1\n[fields.A]\nb.step = 5", "n: 10 x: 13"}}) {
    Rig rig(game_of(nested, rules + loose));
    BOOST_TEST_CONTEXT(rules)
    CHECK_SAME(rig.carry("a { b { n: 13 x: 13.25 } }"),
               encode(rig.game, "a { b { " + arrives + " } }"));
  }
}

BOOST_AUTO_TEST_CASE(an_inner_rule_holds_for_all_that_outer_ones_leave_alone) {
  const std::string schema =
      "message P { sint32 score = 1; map<int32, sint32> ammo = 2; string name = 3; float x = 4; } "
      "message W { repeated P all = 1; } message M { W w = 1; }";
  const std::string clamps =
      "\n[fields.P]\nscore = { min = 0, max = 9, clamp = true }\nammo = { min = 0, max = 5, clamp "
      "= true }";
  for (const char* outer :
       {"w.max_error = 0.5", "w = { max_error = 0.5, all.max_error = 0.1 }",
        "w.all.ammo.max_length = 8", "w.all.name.max_length = 9\n[fields.W]\nall.x.step = 1"}) {
    Rig rig(game_of(schema, outer + clamps));
    BOOST_TEST_CONTEXT(outer)
    CHECK_SAME(rig.carry("w { all { score: 50 ammo { key: 70 value: 50 } } }"),
               encode(rig.game, "w { all { score: 9 ammo { key: 70 value: 5 } } }"));
  }
}

BOOST_AUTO_TEST_CASE(an_any_keeps_its_types_when_an_outer_rule_names_its_url) {
  Rig rig(game_of(
      "import 'google/protobuf/any.proto'; message V { float x = 1; } message E { "
      "google.protobuf.Any any = 1; } message M { E e = 1; }",
      "e.any.type_url.common = 't/V'\n[fields.E]\nany.types = ['V']\n[fields.V]\nx.step = 1"));
  CHECK_SAME(rig.carry(hex("0a0e 0a0c 0a03742f56 1205 0d0000a03f")),
             hex("0a0e 0a0c 0a03742f56 1205 0d0000803f"));
}

BOOST_AUTO_TEST_CASE(a_part_that_an_outer_rule_takes_leaves_the_others_their_bound) {
  const std::string schema =
      "message Q { float x = 1; float y = 2; float z = 3; float w = 4; } message E { Q q = 1; } "
      "message M { E e = 1; }";
  for (const auto& [inner, arrives] : {std::pair("step = 0.25, parts = ['x', 'y']", "x: 1 y: 0.75"),
                                       {"max_angle = 9", "x: 1 y: 0.8"}}) {
    Rig rig(game_of(schema, std::string("e.q.x.step = 1\n[fields.E]\nq = { ") + inner + " }"));
    CHECK_SAME(rig.carry("e { q { x: 0.6 y: 0.8 } }"),
               encode(rig.game, std::string("e { q { ") + arrives + " } }"));
  }
}

BOOST_AUTO_TEST_CASE(a_rule_that_meets_itself_keeps_its_exceptions) {
  Rig rig(game_of("message M { float x = 1; float y = 2; M next = 3; }",
                  "next = { step = 10, y.step = 1 }"));
  CHECK_SAME(rig.carry("next { x: 12.5 y: 12.25 next { x: 12.5 y: 12.25 } }"),
             encode(rig.game, "next { x: 10 y: 12 next { x: 10 y: 12 } }"));
}

BOOST_AUTO_TEST_CASE(so_does_a_rule_within_another) {
  Rig rig(
      game_of("message M { float x = 1; float y = 2; L l = 3; } message L { repeated M m = 1; }",
              "l.m = { step = 10, y.codec = 'exact' }"));
  CHECK_SAME(rig.carry("l { m { y: 12.25 l { m { x: 12.5 y: 12.25 } } } }"),
             encode(rig.game, "l { m { y: 12.25 l { m { x: 10 y: 12.25 } } } }"));
}

BOOST_AUTO_TEST_CASE(each_any_of_a_map_takes_the_maps_types) {
  Rig rig(
      game_of("import 'google/protobuf/any.proto'; message V { float x = 1; } message M { "
              "map<int32, google.protobuf.Any> all = 1; }",
              "all.types = ['V']\n[fields.V]\nx.step = 1"));
  CHECK_SAME(rig.carry(hex("0a10 0801 120c 0a03742f56 1205 0d0000a03f")),
             hex("0a10 0801 120c 0a03742f56 1205 0d0000803f"));
}

BOOST_AUTO_TEST_CASE(a_rule_that_could_never_apply_is_refused) {
  for (const auto& [rule, error] : std::vector<std::pair<std::string, std::string>>{
           {"v = { parts = ['x'], step = 1, x.step = 5 }", "has another too"},
           {"v = { parts = ['x'], step = 1, b = { parts = ['x', 'y'], step = 5 } }",
            "has another too"},
           {"v = { a = { parts = ['x'], step = 1 }, b = { parts = ['x'], step = 5 } }",
            "has another too"},
           {"v = { a = { parts = ['x', 'y'], step = 1 }, y.step = 5 }", "has another too"},
           {"any.value.types = ['V']", "fields that hold an Any"},
           {"i.common = 0", "has no float or double field"}}) {
    CHECK_HAS(
        error_of(
            "import 'google/protobuf/any.proto'; message V { float x = 1; float y = 2; } message I "
            "{ int32 n = 1; } message M { V v = 1; I i = 2; google.protobuf.Any any = 3; }",
            "to_client.message = 'M'\n[fields.M]\n" + rule),
        error);
  }
}

BOOST_AUTO_TEST_CASE(an_inner_field_may_have_the_name_of_any_key) {
  for (const std::string name :
       {"min", "max", "step", "bits", "clamp", "parts", "common", "types", "codec", "key"}) {
    Rig rig(game_of("message B { float " + name + " = 1; float x = 2; } message M { B b = 1; }",
                    "b = { max_error = 5, " + name + " = { max_error = 0.5 } }"));
    CHECK_SAME(rig.carry("b { " + name + ": 12.25 x: 12.25 }"),
               encode(rig.game, "b { " + name + ": 12 x: 10 }"));
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace tightwire::test
