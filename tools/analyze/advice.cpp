#include "tools/analyze/advice.hpp"

#include <algorithm>
#include <set>

namespace tightwire {
namespace {

constexpr std::size_t most_suggestions = 6;
constexpr double least_share = 0.02;  ///< Of the wire, for a change to be worth a line.
constexpr double escape_overhead = 3;

/// The fields that hold floats.
std::set<std::string> real_fields(const Plan& plan) {
  std::set<std::string> names;
  for (const Node& node : plan.nodes) {
    for (const BoundCodec& bound : node.codecs) {
      if (is_real(bound.codec.type)) names.insert(bound.name);
    }
    for (const Lane& lane : node.lanes) {
      if (lane.is_real) names.insert(lane.field_name());
    }
  }
  return names;
}

/// One rule serves all of a vector's or a quaternion's parts.
std::string rule_for(const Plan& plan, const std::string& name,
                     const std::set<std::string>& reals) {
  const std::string owner = name.substr(0, name.rfind('.'));
  const auto has = [&](const char* part) { return reals.contains(owner + part); };
  const bool is_part = name.size() == owner.size() + 2 && name.back() >= 'w' && name.back() <= 'z';
  const bool is_field = std::ranges::count(plan.nodes, owner, &Node::name) == 0;
  if (!is_part || !is_field || !has(".x") || !has(".y")) return name + " a max_error";
  return owner + (has(".z") && has(".w") ? " a max_angle" : " a max_error");
}

std::vector<std::string> warnings_for(const Analysis& analysis) {
  const Traffic total = analysis.total();
  const Volume link = Volume(analysis.directions[0].wire) += analysis.directions[1].wire;
  std::vector<std::string> warnings;
  if (analysis.random_bytes > total.raw.bytes / 2) {
    warnings.emplace_back(
        "Most of this traffic looks encrypted or compressed, and Tightwire will not help with that "
        "part. It must see the messages before they are encrypted.");
  } else if (link.with_headers() > 0.9 * total.raw.with_headers()) {
    warnings.emplace_back(
        "Tightwire will not help with this plan: with headers and acknowledgements, it saves less "
        "than 10%.");
  }
  if (analysis.is_trained_on_capture) {
    warnings.emplace_back(
        "The plan was trained on this capture, so the saving is overstated. Measure on another "
        "match.");
  }
  if (!analysis.is_trained)
    warnings.emplace_back("The plan is untrained. Compile it with --train to save more.");
  return warnings;
}

}  // namespace

Advice advise(const Plan& plan, const Analysis& analysis) {
  Advice advice{warnings_for(analysis)};
  const Traffic total = analysis.total();
  const auto suggest = [&](double bytes, std::string text) {
    if (bytes > least_share * total.wire.bytes)
      advice.suggestions.push_back({ratio(bytes, total.raw.packets), std::move(text)});
  };

  suggest(std::min(analysis.opaque_bytes - analysis.random_bytes, total.wire.bytes),
          "Describe the opaque bytes: check the profile's directions, framing and schema version.");
  const std::set<std::string> reals = real_fields(plan);
  std::map<std::string, double> exact_bytes;
  for (const FieldCost& field : analysis.fields) {
    suggest(field.escaped_bytes + escape_overhead * static_cast<double>(field.escapes),
            "Widen the rule of " + field.name + ", which " + std::to_string(field.escapes) +
                " values escaped.");
    if (field.kind == FieldCost::Kind::lossy) {
      suggest(field.bits / 8, "Loosen the bound of " + field.name +
                                  "; each doubling saves about a bit a changed number.");
    } else if (reals.contains(field.name)) {
      exact_bytes[rule_for(plan, field.name, reals)] += field.bits / 8;
    }
  }
  for (const auto& [rule, bytes] : exact_bytes)
    suggest(bytes, "Give " + rule + ", if it need not be exact.");
  std::ranges::stable_sort(advice.suggestions, std::greater(), &Suggestion::bytes);
  advice.suggestions.resize(std::min(advice.suggestions.size(), most_suggestions));
  return advice;
}

}  // namespace tightwire
