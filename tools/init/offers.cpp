#include "tools/init/offers.hpp"

#include <fmt/format.h>
#include <google/protobuf/descriptor.pb.h>

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tightwire {
namespace {

constexpr std::size_t most_observed = 50'000;

bool is_float(const FieldType& field) {
  return field.type() == FieldType::TYPE_FLOAT || field.type() == FieldType::TYPE_DOUBLE;
}

std::string lower_case(std::string text) {
  for (char& letter : text)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return text;
}

bool mentions(const std::string& name, std::initializer_list<std::string_view> words) {
  const std::string lower = lower_case(name);
  return std::ranges::any_of(
      words, [&](std::string_view word) { return lower.find(word) != std::string::npos; });
}

/// The initials of a field's parts, if it is a message of two to four single floats.
std::string initials_of(const FieldType& field) {
  if (field.type() != FieldType::TYPE_MESSAGE || field.is_map()) return "";
  std::string initials;
  for (const FieldType* part : fields_of(*field.message_type())) {
    if (!is_float(*part) || part->is_repeated()) return "";
    initials += part->name()[0];
  }
  return initials.size() >= 2 && initials.size() <= 4 ? lower_case(initials) : "";
}

/// Other messages of floats mix units, so their parts get a rule each.
bool is_tuple(const FieldType& field) {
  constexpr std::array<std::string_view, 7> shapes{"xy",  "xyz",  "xyzw", "wxyz",
                                                   "rgb", "rgba", "pyr"};
  return std::ranges::count(shapes, initials_of(field)) != 0;
}

std::vector<double> floats_in(const Message& message, const FieldType& field) {
  const google::protobuf::Reflection& get = *message.GetReflection();
  const bool is_wide = field.type() == FieldType::TYPE_DOUBLE;
  if (!field.is_repeated())
    return {is_wide ? get.GetDouble(message, &field) : get.GetFloat(message, &field)};
  std::vector<double> all;
  for (int i = 0; i < get.FieldSize(message, &field); ++i) {
    all.push_back(is_wide ? get.GetRepeatedDouble(message, &field, i)
                          : get.GetRepeatedFloat(message, &field, i));
  }
  return all;
}

/// The finite values of one field, or of all its parts.
struct Observed {
  void add(const std::vector<double>& values) {
    double squares = 0;
    for (const double value : values) {
      squares += value * value;
      if (!std::isfinite(value)) continue;
      low = std::min(low, value);
      high = std::max(high, value);
    }
    count += squares != 0 ? 1 : 0;
    units += std::abs(std::sqrt(squares) - 1) < 0.001 ? 1 : 0;
  }

  double low = HUGE_VAL, high = -HUGE_VAL;
  std::size_t count = 0;  ///< Of the values that are not zero.
  std::size_t units = 0;  ///< Of those whose length is 1.
};

using Observations = std::map<const FieldType*, Observed>;

void observe(const Message& message, Observations& all) {
  std::vector<const FieldType*> fields;
  message.GetReflection()->ListFields(message, &fields);
  for (const FieldType* field : fields) {
    if (is_float(*field)) all[field].add(floats_in(message, *field));
    for (const Message* inner : messages_in(message, *field)) {
      if (!is_tuple(*field)) {
        observe(*inner, all);
        continue;
      }
      std::vector<double> parts;
      for (const FieldType* part : fields_of(*field->message_type()))
        parts.push_back(floats_in(*inner, *part)[0]);
      all[field].add(parts);
    }
  }
}

/// The largest 1 or 5 times a power of ten that is no more than the value.
double round_down(double value) {
  const double power = std::pow(10.0, std::floor(std::log10(value)));
  return value >= 5 * power ? 5 * power : power;
}

/// An angle's range must be the one that the game uses, or every value escapes.
std::string angle_rule(const Observed& seen) {
  for (const bool is_degrees : {false, true}) {
    const double turn = is_degrees ? 360 : 2 * std::numbers::pi;
    const double low = seen.low < 0 ? -turn / 2 : 0;
    const double slack = turn / 1e6;
    if (seen.low < low - slack || seen.high > low + turn + slack || seen.high - seen.low < turn / 2)
      continue;
    return fmt::format(R"(codec = "angle", unit = "{}", min = {}, max = {}, bits = 12)",
                       is_degrees ? "degrees" : "radians", low, low + turn);
  }
  return "";
}

/// `seen` is null without a capture.
std::string rule_for(const FieldType& field, const Observed* seen) {
  const std::string initials = initials_of(field);
  const std::string names =
      field.name() + " " + (initials.empty() ? "" : field.message_type()->name());
  if (initials.size() == 4 && initials != "rgba" &&
      (seen != nullptr ? 10 * seen->units >= 9 * seen->count
                       : mentions(names, {"quat", "rot", "orient"}))) {
    std::string rule = R"(codec = "quaternion", max_angle = 0.5)";
    if (initials != "wxyz") return rule;
    const std::vector<const FieldType*> parts = fields_of(*field.message_type());
    return rule + fmt::format(", parts = [{:?}, {:?}, {:?}, {:?}]", parts[1]->name(),
                              parts[2]->name(), parts[3]->name(), parts[0]->name());
  }
  if ((initials.starts_with("rgb") || mentions(names, {"color", "colour"})) &&
      (seen == nullptr || (seen->low >= 0 && seen->high <= 1)))
    return R"(codec = "color")";
  if (seen == nullptr) return "max_error = 0.01";
  if (mentions(names, {"angle", "yaw", "pitch", "heading", "facing", "rotation", "orient"})) {
    if (std::string rule = angle_rule(*seen); !rule.empty()) return rule;
  }
  // About a 5,000th of the range. A clock's range is only the length of the capture.
  const double error = round_down(std::clamp((seen->high - seen->low) / 5000, 1e-6, 1e6));
  return fmt::format("max_error = {:g}",
                     mentions(names, {"time"}) ? std::min(error, 0.0005) : error);
}

}  // namespace

std::vector<Offer> offer_rules(const Survey& survey,
                               const std::vector<Conversation>& conversations) {
  MessageReader reader;
  MessageTypes roots;
  Observations observations;
  for (const Direction direction : {Direction::to_client, Direction::to_server}) {
    const FramingGuess& framing = survey.framing(direction);
    for (const auto& [value, tied] : framing.cases) roots.push_back(tied.front());
    for (const Bytes payload :
         payloads_of(survey.transport,
                     datagrams_of(conversations, survey.server_port, direction, most_observed))) {
      const MessageType* const type = framing.message_of(payload);
      if (type == nullptr) continue;
      if (const auto message = reader.parse(*type, payload.subspan(framing.header_size)))
        observe(*message, observations);
    }
  }

  std::vector<Offer> offers;
  std::map<const MessageType*, bool> is_covered;  // By a rule on a field that holds it.
  for (const MessageType* type : reachable_from(roots)) {
    if (type->options().map_entry()) continue;
    for (const FieldType* field : fields_of(*type)) {
      if (field->is_extension() || (!is_float(*field) && !is_tuple(*field))) continue;
      if (conversations.empty()) {
        is_covered[field->message_type()] = true;
        if (!is_covered[type]) offers.push_back({field, rule_for(*field, nullptr)});
      } else if (const Observed& seen = observations[field]; seen.low < seen.high) {
        offers.push_back({field, rule_for(*field, &seen),
                          fmt::format("seen {:.6g} to {:.6g}", seen.low, seen.high)});
      }
    }
  }
  return offers;
}

}  // namespace tightwire
