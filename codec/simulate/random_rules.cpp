#include "codec/simulate/random_rules.hpp"

#include <fmt/format.h>

namespace tightwire {
namespace {

using Entries = std::vector<std::string>;

constexpr std::size_t deepest_rule = 3;

std::string random_schema(Choices& choices) {
  std::string proto = R"(syntax = "proto3";
import "google/protobuf/any.proto";
message Quaternion { float x = 1; float y = 2; float z = 3; float w = 4; }
)";
  for (const char* name : {"M0", "M1", "Inner"}) {
    proto += fmt::format("message {} {{ float x = 2; sint32 n = 3; {} y = 4; uint32 k = 5;", name,
                         choices.among({"float", "double", "optional float"}));
    proto += choices.among({"", " uint32 id = 1; bytes payload = 6;", " repeated float list = 6;",
                            " repeated float list = 6 [packed = false];",
                            " bytes payload = 6; uint32 id = 7;", " map<int32, float> table = 6;",
                            " google.protobuf.Any any = 6;"});
    for (std::size_t number = 8 + choices.below(3); number >= 8; --number) {
      const char* const type = choices.among({"M1", "Inner", "Quaternion", "M1", "Inner", "M0"});
      const char* const form =
          choices.among({" {0} f{1} = {1};", " {0} f{1} = {1};", " repeated {0} f{1} = {1};",
                         " map<int32, {0}> f{1} = {1};", " oneof o{1} {{ {0} f{1} = {1}; }}"});
      proto += fmt::format(fmt::runtime(form), type, number);
    }
    proto += " }\n";
  }
  return proto;
}

/// The bounds lie far apart, so that a number under the wrong rule shows.
class RuleWriter {
 public:
  explicit RuleWriter(Choices& choices) noexcept : choices_(choices) {}

  Entries table(const MessageType& message, std::size_t depth) {
    Entries entries;
    const bool has_group = choices_.one_in(5);
    const bool is_quaternion = message.name() == "Quaternion";
    if (has_group) entries.push_back(fmt::format("g = {{ {} }}", joint(is_quaternion)));
    for (const FieldType* field : fields_of(message)) {
      const bool is_envelope = field->name() == "payload" || field->name() == "any";
      const bool may_be_part = is_quaternion || field->name().size() == 1;
      if ((has_group && may_be_part) || !choices_.one_in(is_envelope && depth == 0 ? 1 : 3))
        continue;
      entries.push_back(
          fmt::format("{} = {{ {} }}", field->name(), fmt::join(rule(*field, depth), ", ")));
    }
    return entries;
  }

 private:
  Entries rule(const FieldType& field, std::size_t depth) {
    const FieldType& subject = subject_of(field);
    if (field.name() == "any") return {"types = ['Inner', 'M1']"};
    if (is_text(field)) {
      return {choices_.one_in(8)
                  ? "codec = 'exact'"
                  : "type_from = 'id', types = { 0 = 'Inner', 1 = 'Inner', 2 = 'M1' }"};
    }
    if (field.name() == "id") return {"codec = 'exact'"};
    if (field.name() == "list" && choices_.one_in(2))
      return {choices_.among({"max_angle = 5", "max_error = 0.5, parts = ['a', 'b']",
                              "codec = 'cell', sizes = [99, 999], step = [10, 0.25]"})};
    if (subject.message_type() == nullptr) return {is_real(subject) ? real() : integer()};

    const MessageType& message = *subject.message_type();
    if (choices_.one_in(4)) return {joint(message.name() == "Quaternion")};
    Entries entries =
        depth < deepest_rule && choices_.one_in(2) ? table(message, depth + 1) : Entries();
    if (!choices_.one_in(3))
      entries.push_back(message.name() != "Quaternion" && choices_.one_in(6) ? integer() : real());
    return entries;
  }

  std::string real() {
    return choices_.among({"max_error = 0.0005", "max_error = 0.05", "max_error = 5",
                           "codec = 'exact'", "common = 0", "max_relative_error = 0.01",
                           "min = 0, max = 1, step = 0.01, clamp = true"});
  }

  std::string integer() {
    return choices_.among({"codec = 'integer', max_error = 1", "codec = 'integer', max_error = 20",
                           "codec = 'integer', min = 0, max = 200", "codec = 'exact'"});
  }

  std::string joint(bool is_quaternion) {
    if (is_quaternion && !choices_.one_in(4))
      return fmt::format("max_angle = {}, parts = ['x', 'y', 'z', 'w']",
                         choices_.among({0.1, 9.0}));
    return choices_.among(
        {"max_error = 0.005, parts = ['x', 'y']", "max_error = 2, parts = ['x']",
         "codec = 'exact', parts = ['y']", "common = [0, 0], parts = ['x', 'y']",
         "codec = 'cell', sizes = [300, 9], step = [1, 30], parts = ['y', 'x']",
         is_quaternion ? "step = 1, parts = ['w']" : "max_error = 5, parts = ['n', 'x']"});
  }

  Choices& choices_;
};

}  // namespace

Game game_of_random_rules(Choices& choices) {
  const std::string proto = random_schema(choices);
  const Profile bare = Profile::parse("", "game.toml", proto);
  std::string profile = "to_client.message = 'M0'\n";
  for (const char* name : {"M0", "M1", "Inner", "Quaternion"}) {
    profile +=
        fmt::format("[fields.{}]\n{}\n", name,
                    fmt::join(RuleWriter(choices).table(bare.schema.message(name, {}), 0), "\n"));
  }
  return {proto, profile, "M0"};
}

}  // namespace tightwire
