#include "codec/compile/build/build.hpp"

#include "codec/compile/build/default_model.hpp"
#include "codec/compile/build/framing_compiler.hpp"

namespace tightwire {
namespace {

/// A server keeps what each client sends, so that direction gets less.
std::int64_t default_baseline_kib(Direction direction) {
  return direction == Direction::to_client ? 4096 : 256;
}

std::uint32_t add_exception_node(Draft& draft) {
  const std::uint32_t index = NodeBuilder::reserve(draft, "exceptions", pb::Node::MESSAGE);
  NodeBuilder builder(draft, index);
  builder.add_lane("exceptions:site", LaneFacts::Content::structure, {});
  builder.add_lane("exceptions:position", LaneFacts::Content::structure, {});
  (void)builder.add_text("exceptions", {}, std::nullopt);
  builder.finish();
  return index;
}

}  // namespace

Draft build_draft(const Profile& profile, const Draft::Grids& grids) {
  Draft draft;
  draft.plan.set_server_port(profile.server_port);
  draft.plan.set_exception_node(add_exception_node(draft));
  // Each direction has nodes of its own, since the same message may behave differently in each.
  for (const Direction direction : both_directions) {
    const std::optional<Setting> section = profile.top.find(name_of(direction));
    if (!section) continue;
    section->allow_only({"message", "framing", "baseline_kib"});
    MessageCompiler messages(profile, grids, draft);
    FramingCompiler framing(profile, *section, messages, draft);
    const std::uint32_t root = framing.compile();
    messages.finish();
    const Effects effects = messages.effects_beneath(root);
    framing.check_lossy_rules(effects);

    pb::Direction& model = direction == Direction::to_server ? *draft.plan.mutable_to_server()
                                                             : *draft.plan.mutable_to_client();
    const std::optional<Setting> memory = section->find("baseline_kib");
    model.set_root(root);
    model.set_baseline_bytes(
        static_cast<std::uint32_t>(1024 * (memory ? memory->integer(0, max_baseline_bytes / 1024)
                                                  : default_baseline_kib(direction))));
    // A body that shrinks may not fit a fixed size either.
    const bool is_framed = draft.plan.nodes(static_cast<int>(root)).kind() == pb::Node::LAYOUT;
    const auto has_fixed_body = [](const pb::Node& node) {
      return std::ranges::any_of(node.parts(), [](const pb::Part& part) {
        return part.has_fixed_size() && part.kind() != pb::Part::BYTES;
      });
    };
    model.set_may_grow(effects.may_grow ||
                       (effects.lossy_rule != nullptr && is_framed &&
                        std::ranges::any_of(draft.plan.nodes(), has_fixed_body)));
  }
  if (!draft.plan.has_to_server() && !draft.plan.has_to_client()) {
    profile.top.fail(
        R"(the profile has neither [to_client] nor [to_server]; add one, with message = "NAME")");
  }
  apply_default_model(draft);
  return draft;
}

}  // namespace tightwire
