#include "codec/compile/profile/rule_scope.hpp"

#include <algorithm>

namespace tightwire {
namespace {

bool has_one_common(const Rule& rule) { return !rule.is_joint() && rule.setting.has("common"); }

/// Whether a joint rule's coding is for each part alone.
bool is_separable(const Rule& rule) {
  return !is_quaternion(rule.coding) && rule.coding != Coding::cell;
}

}  // namespace

std::optional<Setting> Ruling::find(std::string_view key) const {
  for (const Rule* rule : named) {
    if (std::optional<Setting> found = rule->setting.find(key)) return found;
  }
  return std::nullopt;
}

const Rule* RuleScope::Claim::naming(const FieldType& field) const {
  if (kind != Kind::fields) return nullptr;
  if (rule != nullptr && field.containing_type()->map_value() == &field) return rule;
  const auto found = table->fields.find(&field);
  return found != table->fields.end() ? found->second.get() : nullptr;
}

const Rule* RuleScope::Claim::joint_with(const FieldType& field) const {
  // The parts of a rule on a map are those of each value.
  if (kind != Kind::fields || field.containing_type()->map_value() != nullptr) return nullptr;
  for (const auto& group : table->groups) {
    if (group->has_part(field)) return group.get();
  }
  return rule != nullptr && rule->has_part(field) ? rule : nullptr;
}

RuleScope::RuleScope(const Profile& profile, const MessageType& message) : profile_(&profile) {
  add_own_table(message);
}

void RuleScope::add_own_table(const MessageType& message) {
  if (const FieldRules* own = profile_->rules_for(message))
    add({Claim::Kind::fields, nullptr, own});
}

void RuleScope::add(const Claim& claim) {
  const auto hides_it = [&](const Claim& outer) {
    if (outer.kind != claim.kind || claim.kind == Claim::Kind::fields) return outer == claim;
    return reaches_all_of(outer.rule->reach(), claim.rule->reach());
  };
  if (std::ranges::none_of(claims_, hides_it)) claims_.push_back(claim);
}

void RuleScope::add_claims_of(const Rule& rule, const FieldType& field) {
  const bool is_message = field.message_type() != nullptr;
  const bool names_fields = rule.is_joint() || !rule.beneath.fields.empty() ||
                            !rule.beneath.groups.empty() || rule.setting.has("types");
  if (field.is_map() || (is_message && names_fields))
    add({Claim::Kind::fields, &rule, &rule.beneath});
  if (field.is_map() || rule.is_joint()) return;
  if (rule.coding != Coding::unstated) add({Claim::Kind::coding, &rule});
  if (is_message && has_one_common(rule)) add({Claim::Kind::common, &rule});
}

RuleScope RuleScope::within(const FieldType& field, const MessageType& message) const {
  const std::vector<const Rule*> all_named = ruling_for(field).named;
  RuleScope inner(*profile_);
  for (const Claim& claim : claims_) {
    // In a recursive type, a rule that meets itself starts afresh, with its exceptions.
    const bool meets_itself =
        claim.kind == Claim::Kind::coding && std::ranges::count(all_named, claim.rule) != 0;
    if (const Rule* named = meets_itself ? claim.rule : claim.naming(field))
      inner.add_claims_of(*named, field);
    if (claim.kind != Claim::Kind::fields) inner.add(claim);
  }
  inner.add_own_table(message);
  return inner;
}

void RuleScope::rule_on_coding(const FieldType& field, Ruling& ruling) const {
  bool is_named = false;
  for (const Claim& claim : claims_) {
    const Rule* const named = claim.naming(field);
    is_named |= named != nullptr;
    if (named != nullptr && (named->coding != Coding::unstated || named->is_joint())) {
      ruling.coding = named;
      return;
    }
    if (const Rule* const joint = claim.joint_with(field)) {
      ruling.coding = is_separable(*joint) ? joint : nullptr;
      ruling.joint = is_named ? nullptr : joint;
      return;
    }
    if (claim.kind == Claim::Kind::coding && reaches(claim.rule->coding, field)) {
      ruling.coding = claim.rule;
      return;
    }
  }
}

Ruling RuleScope::ruling_for(const FieldType& field) const {
  Ruling ruling;
  rule_on_coding(field, ruling);
  const bool is_any = field.full_name() == "google.protobuf.Any.value";
  for (const Claim& claim : claims_) {
    const Rule* const named = claim.naming(field);
    if (named != nullptr) ruling.named.push_back(named);

    const bool is_reached =
        claim.kind == Claim::Kind::common && reaches(claim.rule->reach(), field);
    const Rule* const common = is_reached ? claim.rule : named;
    if (ruling.common == nullptr && common != nullptr && has_one_common(*common))
      ruling.common = common;

    const Rule* const lister = is_any ? claim.rule : named;
    if (ruling.envelope == nullptr && claim.kind == Claim::Kind::fields && lister != nullptr &&
        lister->setting.has("types"))
      ruling.envelope = lister;
  }
  return ruling;
}

bool RuleScope::is_held_by(const Rule& rule) const {
  return std::ranges::count(claims_, &rule, &Claim::rule) != 0;
}

}  // namespace tightwire
