// A number that travels exactly is within any bound, so traffic cannot show a forgotten rule.

#include <fmt/format.h>

#include <algorithm>

#include "codec/simulate/promises.hpp"
#include "codec/simulate/stated_rules.hpp"

namespace tightwire {
namespace {

/// Walks a plan's nodes beside the schema.
class RuleUse {
 public:
  explicit RuleUse(const Game& game) noexcept : plan_(*game.plan), schema_(game.profile->schema) {}

  void check(const Node& node, std::uint32_t first, const MessageType& message,
             const StatedRules& rules, std::size_t depth) const {
    for (const Field* field = &node.fields[first]; field->kind != FieldKind::end; ++field) {
      const FieldType& type = *message.FindFieldByNumber(static_cast<int>(field->tag >> 3));
      const auto child = [&](std::uint32_t index) {
        return &plan_.nodes[node.children[index].node];
      };
      const auto descend = [&](const Node& inner, std::uint32_t at, const MessageType& held) {
        if (depth > 0) check(inner, at, held, rules.within(type, held), depth - 1);
      };
      if (field->kind == FieldKind::inlined) {
        descend(node, field->nested, *type.message_type());
      } else if (type.message_type() != nullptr) {
        descend(*child(field->child), 0, *type.message_type());
      } else if (field->kind == FieldKind::embedded) {
        for (const Case& each : node.embeddings[field->nested].cases)
          descend(*child(each.child), 0, schema_.message(child(each.child)->name, {}));
      } else if (is_text(type)) {
        promise(rules.for_envelope(type) == nullptr, type.full_name() + " has lost its types");
      } else if (type.is_repeated()) {
        check_number(*child(field->child), child(field->child)->fields[0], rules.for_number(type));
      } else {
        check_number(node, *field, rules.for_number(type));
      }
    }
  }

 private:
  static void check_number(const Node& node, const Field& field, const StatedRules::Found& found) {
    // The parts of a quaternion or a cell are exact when another rule takes one of them.
    if (found.rule == nullptr || found.rule->coding <= Coding::exact ||
        is_quaternion(found.rule->coding) || found.rule->coding == Coding::cell)
      return;
    const auto carries_it_out = [&](const BoundCodec& bound) {
      return bound.value_column == field.column && bound.codec.kind != CodecKind::common &&
             (bound.codec.kind == CodecKind::exact) == (found.rule->coding == Coding::pair) &&
             bound.codec.clamp == found.rule->setting.is_set("clamp");
    };
    promise(std::ranges::any_of(node.codecs, carries_it_out),
            fmt::format("the plan ignores the rule that reaches {}", found.name));
  }

  const Plan& plan_;
  const Schema& schema_;
};

}  // namespace

void check_rules_are_used(const Game& game) {
  constexpr std::size_t deepest = 4;
  const Node& root = game.plan->nodes[game.plan->model_of(Direction::to_client)->root];
  RuleUse(game).check(root, 0, *game.root, {*game.profile, *game.root}, deepest);
}

}  // namespace tightwire
