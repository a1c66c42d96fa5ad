#include "tools/report/field_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "codec/quantize/number_codecs.hpp"
#include "tools/report/text_table.hpp"

namespace tightwire {
namespace {

std::string integer_text(const FieldCodec& codec, std::uint64_t value) {
  return is_signed(codec.type) ? std::to_string(static_cast<std::int64_t>(value))
                               : std::to_string(value);
}

void describe_minifloat(const FieldCodec& codec, FieldDescription& field) {
  const MinifloatFormat& format = codec.format;
  const auto value = [&](Cell code) { return minifloat_value(format, code); };
  const Cell greatest = greatest_finite_code(format);
  const bool is_half = format.exponent_bits == 5 && format.mantissa_bits == 10 &&
                       format.bias == 15 && format.has_zero && format.has_infinity;
  field.codec = is_half ? "half"
                        : fmt::format("float {:d}.{}.{}", format.has_sign, format.exponent_bits,
                                      format.mantissa_bits);
  field.range =
      fmt::format("{:.7g} .. {:.7g}, step {:.7g} .. {:.7g}",
                  value(format.has_zero ? Cell{1} << format.mantissa_bits : 0), value(greatest),
                  value(1) - value(0), value(greatest) - value(greatest - 1));
  field.worst_error = fmt::format("{:.3g} of the value", 1.0 / (2U << format.mantissa_bits));
  if (codec.bound != 0) field.worst_error = fmt::format("{:.3g} of the value", codec.bound);
  if (codec.bound == 0 && format.has_zero)
    field.worst_error += fmt::format(", or {:.3g} near 0", value(1) / 2);
}

void describe(const BoundCodec& bound, bool is_ranged, FieldDescription& field) {
  const FieldCodec& codec = bound.codec;
  if (bound.max_error != 0)
    field.worst_error =
        fmt::format("{:.4g}{}", bound.max_error, is_rotation(codec.kind) ? " degrees" : "");
  switch (codec.kind) {
    case CodecKind::fixed:
      field.codec = codec.code_limit != 0 ? "angle" : "fixed";
      field.range = is_ranged ? fmt::format("{:.7g} .. {:.7g}, step {:.4g}", codec.low, codec.high,
                                            codec.step)
                              : fmt::format("any, step {:.4g}", codec.step);
      break;
    case CodecKind::grid:
      field = {field.name, "exact", std::nullopt,
               fmt::format("any, mostly in steps of {:.6g}", codec.step), "0"};
      break;
    case CodecKind::integer:
      field.codec = "integer";
      if (is_ranged)
        field.range = fmt::format("{} .. {}", integer_text(codec, codec.integer_low),
                                  integer_text(codec, codec.integer_high));
      if (codec.integer_step != 1) field.range += fmt::format(", step {}", codec.integer_step);
      break;
    case CodecKind::minifloat: describe_minifloat(codec, field); break;
    case CodecKind::constant:
      field.codec = "constant";
      field.range = "one value";
      break;
    case CodecKind::cell:
      field.codec = "cell";
      field.range = "its parts'";
      break;
    case CodecKind::smallest_three: field.codec = "quaternion"; break;
    case CodecKind::dropped_w: field.codec = "quaternion_drop_w"; break;
    case CodecKind::euler: field.codec = "quaternion_euler"; break;
    case CodecKind::one_axis: field.codec = "quaternion_axis"; break;
    default: break;
  }
  if (is_rotation(codec.kind)) field.range = "unit";
  if (codec.clamp) field.range += ", clamped";
  if (codec.turn != 0) field.range += ", normalized";
}

void describe(const Node& node, std::vector<FieldDescription>& fields,
              std::set<std::string>& seen) {
  const std::size_t first = fields.size();
  const auto named = [&](const std::string& name) -> FieldDescription& {
    const auto found =
        std::find_if(fields.rbegin(), fields.rend() - static_cast<std::ptrdiff_t>(first),
                     [&](const auto& each) { return each.name == name; });
    return found != fields.rend() - static_cast<std::ptrdiff_t>(first)
               ? *found
               : fields.emplace_back(FieldDescription{name, "exact", 0, "any", "0"});
  };
  for (const Lane& lane : node.lanes) {
    if (lane.is_structure) continue;
    FieldDescription& field = named(lane.field_name());
    const bool has_width = field.bits && lane.model.width != none;
    field.bits = has_width ? std::optional(*field.bits + lane.model.width) : std::nullopt;
    if (lane.text_column != none)
      field.codec = lane.dictionary.empty()
                        ? "length and bytes"
                        : fmt::format("dictionary of {}", lane.dictionary.size());
  }
  for (const BoundCodec& codec : node.codecs) {
    FieldDescription& field = named(codec.name);
    describe(codec, field.bits.has_value(), field);
  }
  for (const BoundCodec& codec : node.codecs) {
    if (codec.codec.kind == CodecKind::common || codec.codec.kind == CodecKind::common_text)
      named(codec.name).codec.insert(0, "common or ");
  }
  const auto repeated = std::remove_if(
      fields.begin() + static_cast<std::ptrdiff_t>(first), fields.end(),
      [&](const FieldDescription& each) {
        return !seen.insert(each.name + each.codec + each.range + each.worst_error).second;
      });
  fields.erase(repeated, fields.end());
}

}  // namespace

std::vector<FieldDescription> describe_fields(const Plan& plan) {
  std::vector<FieldDescription> fields;
  std::set<std::string> seen;
  for (const Node& node : plan.nodes) {
    if (node.index != plan.exception_node) describe(node, fields, seen);
  }
  return fields;
}

std::string format_field_table(const Plan& plan) {
  std::vector<std::vector<std::string>> rows{{"field", "codec", "bits", "range", "worst error"}};
  for (const FieldDescription& field : describe_fields(plan)) {
    rows.push_back({field.name, field.codec, field.bits ? std::to_string(*field.bits) : "-",
                    field.range, field.worst_error});
  }
  return format_table(rows);
}

}  // namespace tightwire
