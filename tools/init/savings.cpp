#include "tools/init/savings.hpp"

#include "codec/compile/compile.hpp"
#include "codec/simulate/bit_tally.hpp"
#include "codec/simulate/simulation.hpp"

namespace tightwire {
namespace {

using FieldSizes = std::map<std::string, double>;  ///< By a field's full name.

/// The fields along a name such as `game.Player.position.x`.
std::vector<const FieldType*> fields_along(const std::string& name, const Schema& schema) {
  const google::protobuf::DescriptorPool& pool = *schema.messages().front()->file()->pool();
  std::vector<const FieldType*> fields;
  const MessageType* type = nullptr;
  for (std::size_t from = 0; from < name.size();) {
    const std::size_t end = std::min(name.find_first_of(".:[", from), name.size());
    const FieldType* const field =
        type != nullptr ? type->FindFieldByName(name.substr(from, end - from)) : nullptr;
    if (field != nullptr) fields.push_back(field);
    type =
        field != nullptr ? field->message_type() : pool.FindMessageTypeByName(name.substr(0, end));
    from = end + 1;
  }
  return fields;
}

/// Each field's mean bytes, with all that it holds inline, in a datagram of its direction.
FieldSizes measure(const Profile& profile, const TrainingSet& traffic) {
  const std::shared_ptr<const Plan> plan = Plan::load(compile_plan(profile, traffic));
  FieldSizes sizes;
  Workspace work;
  for (const Direction direction : both_directions) {
    BitTally tally(*plan);
    double count = 0;
    for (const auto& [serial, run] : traffic.runs()) {
      if (run.direction != direction) continue;
      Simulation link({plan}, {plan}, work);
      link.open();
      const Time shift = link.now() - run.times.front();
      work.transcoder.observe_coding(&tally);
      for (std::size_t i = 0; i < run.datagrams.size(); ++i) {
        link.advance_to(run.times[i] + shift);
        link.send(direction, run.datagrams[i]);
        link.send(opposite(direction), Bytes());
      }
      work.transcoder.observe_coding(nullptr);
      count += static_cast<double>(run.datagrams.size());
    }
    for (const auto& [name, bits] : tally.by_field()) {
      for (const FieldType* field : fields_along(name, profile.schema))
        sizes[field->full_name()] += bits / 8 / count;
    }
  }
  return sizes;
}

}  // namespace

void measure_savings(std::vector<Offer>& offers, const Profile& lossless, const Profile& lossy,
                     const std::vector<Conversation>& conversations) {
  TrainingSet traffic;
  for (const Conversation& each : conversations) {
    if (!each.uses(lossless.server_port)) continue;
    for (const Conversation::Datagram& datagram : each.sample) {
      const Direction direction = each.direction_of(datagram, lossless.server_port);
      if (lossless.top.has(name_of(direction)))
        traffic.add(datagram.run, direction, datagram.time, datagram.payload);
    }
  }
  FieldSizes after = measure(lossy, traffic);
  FieldSizes before = measure(lossless, traffic);
  for (Offer& offer : offers)
    offer.saving = before[offer.field->full_name()] - after[offer.field->full_name()];
}

}  // namespace tightwire
