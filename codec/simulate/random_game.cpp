#include "codec/simulate/random_game.hpp"

#include <fmt/format.h>

#include "codec/compile/compile.hpp"

namespace tightwire {
namespace {

constexpr std::array scalar_types{"float",    "float",    "float",  "double", "int32",   "int64",
                                  "uint32",   "uint64",   "sint32", "sint64", "fixed32", "fixed64",
                                  "sfixed32", "sfixed64", "bool",   "string", "bytes",   "Kind"};

class GameWriter {
 public:
  GameWriter(Choices& choices, bool is_lossy)
      : choices_(choices),
        is_lossy_(is_lossy),
        is_proto3_(choices.one_in(2)),
        count_(1 + choices.below(4)) {
    const char* const label = is_proto3_ ? "" : "optional ";
    const char* const real = choices.one_in(4) ? "double" : "float";
    const char* const preset = !is_proto3_ && choices.one_in(2) ? " [default = 1]" : "";
    proto = fmt::format(R"(syntax = "proto{0}";
enum Kind {{ NONE = 0; SOME = 1; MANY = 5; LESS = -2; }}
message Vector {{ {1}{2} x = 1; {1}{2} y = 2; {1}{2} z = 3; }}
message Quaternion {{ {1}{2} x = 1; {1}{2} y = 2; {1}{2} z = 3; {1}{2} w = 4{3}; }}
)",
                        is_proto3_ ? 3 : 2, label, real, preset);
    for (std::size_t i = 0; i < count_; ++i) write_message(i);
  }

  std::string proto, rules;

 private:
  void write_message(std::size_t index) {
    proto +=
        fmt::format("message M{} {{\n  {}uint32 id = 1;\n", index, is_proto3_ ? "" : "optional ");
    rules += fmt::format("[fields.M{}]\n", index);
    if (choices_.one_in(6)) rules += "id = { stream = true }\n";
    std::size_t number = 1;
    for (std::size_t fields = choices_.below(9); fields > 0; --fields) {
      const bool is_oneof = choices_.one_in(8);
      if (is_oneof) proto += fmt::format("  oneof o{} {{\n", number);
      for (std::size_t members = is_oneof ? 1 + choices_.below(3) : 1; members > 0; --members) {
        number += choices_.among<std::size_t>({1, 1, 1, 2, 9, 1500});
        write_field(number = number >= 19000 && number < 20000 ? 20000 : number, is_oneof);
      }
      if (is_oneof) proto += "  }\n";
    }
    proto += "}\n";
  }

  void write_field(std::size_t number, bool is_in_oneof) {
    std::string type = scalar_types[choices_.below(scalar_types.size())];
    if (choices_.one_in(3))
      type = choices_.one_in(2) ? fmt::format("M{}", choices_.below(count_))
                                : choices_.among({"Vector", "Quaternion"});
    const std::size_t shape = is_in_oneof ? 0 : choices_.below(8);
    const bool is_repeated = shape == 5 || shape == 6;
    const bool is_map = shape == 7;
    const bool is_number = type != "string" && type != "bytes" && type != "Vector" &&
                           type != "Quaternion" && type[0] != 'M';
    std::string label = is_in_oneof || (is_proto3_ && shape != 1) ? "" : "optional ";
    if (!is_proto3_ && shape == 2 && is_number) label = "required ";
    if (is_repeated) label = "repeated ";
    const std::string declared =
        is_map ? fmt::format("map<{}, {}>", choices_.among({"string", "int32", "uint64"}), type)
               : label + type;
    const char* const packing = is_repeated && is_number
                                    ? choices_.among({"", " [packed = true]", " [packed = false]"})
                                    : "";
    proto += fmt::format("  {} f{} = {}{};\n", declared, number, number, packing);

    std::string rule = choices_.one_in(3) ? "" : rule_for(type, is_repeated);
    const auto add = [&](const std::string& more) { rule += (rule.empty() ? "" : ", ") + more; };
    if (is_repeated && type[0] == 'M' && choices_.one_in(2)) add("key = \"id\"");
    if ((is_repeated || (!is_map && (type == "string" || type == "bytes"))) && choices_.one_in(4))
      add("max_length = 4");
    if (!rule.empty()) rules += fmt::format("f{} = {{ {} }}\n", number, rule);
  }

  std::string rule_for(const std::string& type, bool is_repeated) {
    if (type == "string" || type == "bytes")
      return choices_.among(
          {R"(common = "ab")", R"(dictionary = ["ab", "name 1"])", "dictionary = true"});
    if (type == "bool" || type == "Kind") return "common = 1";
    if (type[0] == 'M') return "";
    const bool is_real = type == "float" || type == "double";
    if (type == "Quaternion" && is_lossy_)
      return random_quaternion_rule(choices_) +
             (choices_.one_in(4) ? ", common = [0, 0, 0, 1]" : "");
    if (type == "Vector" && choices_.one_in(4))
      return is_lossy_ ? R"(codec = "cell", sizes = [5, 9, 3], min = -2, step = 0.5)"
                       : "common = [0, 0, 1]";
    if (is_real && is_repeated && is_lossy_ && choices_.one_in(4))
      return random_quaternion_rule(choices_) + R"(, parts = ["w", "x", "y", "z"])";
    if (is_real || type == "Vector" || type == "Quaternion") {
      if (!is_lossy_)
        return choices_.among(
            {"common = 0", "common = 1.5", R"(codec = "constant")", R"(codec = "exact")"});
      return random_real_rule(choices_) + (choices_.one_in(5) ? ", common = 0" : "");
    }
    if (is_repeated && choices_.one_in(4))
      return choices_.among({R"(codec = "pair")", R"(codec = "cell", sizes = [9, 9])"});
    return random_integer_rule(choices_, type[0] == 'i' || type[0] == 's', is_lossy_);
  }

  Choices& choices_;
  bool is_lossy_, is_proto3_;
  std::size_t count_;
};

}  // namespace

Game::Game(std::string proto, std::string profile_lines, const std::string& message,
           RandomFraming framing)
    : proto_text(std::move(proto)),
      profile_text(std::move(profile_lines)),
      framing(std::move(framing)),
      profile(std::make_shared<Profile>(Profile::parse(profile_text, "game.toml", proto_text))),
      root(&profile->schema.message(message, {})),
      plan(Plan::load(compile_plan(*profile))) {}

void Game::train(const std::vector<ByteBuffer>& datagrams) {
  TrainingSet traffic;
  for (std::size_t i = 0; i < datagrams.size(); ++i) {
    for (const Direction direction : both_directions)
      traffic.add(0, direction, std::chrono::milliseconds(33 * i), datagrams[i]);
  }
  plan = Plan::load(compile_plan(*profile, traffic));
}

Game random_game(Choices& choices, GameKind kind) {
  const RandomFraming framing = kind.is_framed ? RandomFraming(choices) : RandomFraming();
  const GameWriter writer(choices, kind.is_lossy);
  const std::string direction = framing.direction("M0");
  return {writer.proto,
          "[to_client]\n" + direction + "[to_server]\n" + direction + framing.layouts("M0") +
              writer.rules,
          "M0", framing};
}

std::string random_real_rule(Choices& choices) {
  const char* const clamp = choices.one_in(6) ? ", clamp = true" : "";
  const double step =
      static_cast<double>(1 + choices.below(200)) / choices.among({1.0, 64.0, 100.0, 1000.0, 1e5});
  const double low = -static_cast<double>(choices.below(200));
  const double high = low + 0.5 + static_cast<double>(choices.below(3000)) / 10;
  switch (choices.below(9)) {
    case 0: return fmt::format("min = {}, max = {}, step = {}{}", low, high, step, clamp);
    case 1:
      return fmt::format("min = {}, max = {}, bits = {}{}", low, high, 2 + choices.below(18),
                         clamp);
    case 2: return fmt::format(R"(codec = "color"{})", clamp);
    case 3: {
      const bool normalizes = choices.one_in(2);
      return fmt::format(
          R"(codec = "angle", unit = {}, normalize = {})",
          choices.among({R"("degrees", step = 2)", R"("degrees", min = -180, max = 180, bits = 12)",
                         R"("radians", max_error = 0.01)"}),
          normalizes);
    }
    case 4: return fmt::format(R"(codec = "half"{})", clamp);
    case 5: {
      const std::size_t exponent_bits = 2 + choices.below(5);
      const std::size_t mantissa_bits = choices.below(16);
      const std::size_t bias = choices.below(20);
      const bool has_sign = !choices.one_in(4);
      return fmt::format(
          R"(codec = "float", sign = {}, exponent_bits = {}, mantissa_bits = {}, bias = {}, reserved = "{}"{})",
          has_sign, exponent_bits, mantissa_bits, bias,
          choices.among({"both", "zero", "infinity", "neither"}), clamp);
    }
    case 6:
      return fmt::format("max_relative_error = {}",
                         choices.among({"0.01", "0.3", "0.0001, min = 0.01, max = 1000"}));
    default: return fmt::format("max_error = {}", step / 2);
  }
}

std::string random_integer_rule(Choices& choices, bool is_signed, bool is_lossy) {
  const auto low = static_cast<std::int64_t>(choices.below(100)) - (is_signed ? 60 : 0);
  std::string range =
      fmt::format("min = {}, max = {}", low,
                  low + choices.among<std::int64_t>({0, 1, 99, 9999, 2'000'000'000}));
  switch (choices.below(is_lossy ? 6 : 3)) {
    case 0: return range;
    case 1: return range + ", common = 1";
    case 2: return R"(codec = "constant", value = 1)";
    case 3: return range + ", clamp = true";
    case 4: return fmt::format("{}, step = {}", range, 2 + choices.below(9));
    default: return fmt::format("max_error = {}", 1 + choices.below(50));
  }
}

std::string random_quaternion_rule(Choices& choices) {
  const char* const codec =
      choices.among({R"("quaternion")", R"("quaternion")", R"("quaternion_drop_w")",
                     R"("quaternion_euler")", R"("quaternion_axis", axis = "z")"});
  return fmt::format("codec = {}, {}", codec,
                     choices.among({"max_angle = 0.3", "max_angle = 5", "bits = 7", "bits = 16"}));
}

}  // namespace tightwire
