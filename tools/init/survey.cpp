#include "tools/init/survey.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tightwire {
namespace {

constexpr std::size_t most_ports = 12;
constexpr std::size_t most_datagrams = 400;
constexpr std::size_t most_named = 8;
constexpr std::uint32_t first_ephemeral_port = 32768;

std::string_view flag_of(Direction direction) {
  return direction == Direction::to_client ? "--to-client" : "--to-server";
}

std::string names_of(const MessageTypes& types) {
  std::string text;
  for (std::size_t i = 0; i < std::min(types.size(), most_named); ++i)
    text += (i == 0 ? "" : ", ") + types[i]->full_name();
  if (types.size() > most_named) text += fmt::format(" and {} more", types.size() - most_named);
  return text;
}

/// Leaves out the well-known types, some of which fit nearly anything.
MessageTypes own_messages(const Schema& schema) {
  MessageTypes types = schema.messages();
  std::erase_if(
      types, [](const MessageType* type) { return type->file()->package() == "google.protobuf"; });
  if (types.empty()) throw InputError("the schema has no message; name the game's .proto files");
  return types;
}

struct Port {
  [[nodiscard]] bool is_ephemeral() const noexcept { return number >= first_ephemeral_port; }

  std::uint32_t number = 0;
  std::size_t datagrams = 0;
  std::size_t calls = 0;  ///< Conversations in which the other end spoke first.
};

/// The busiest first. Of the two ends of a lone conversation, the likelier server is first.
std::vector<Port> ports_of(const std::vector<Conversation>& conversations) {
  std::map<std::uint32_t, Port> by_number;
  for (const Conversation& each : conversations) {
    by_number[each.callee.port].calls += 1;
    by_number[each.callee.port].datagrams += each.count;
    if (each.caller.port != each.callee.port) by_number[each.caller.port].datagrams += each.count;
  }
  std::vector<Port> ports;
  for (const auto& [number, port] : by_number) {
    if (number != 0) ports.push_back({number, port.datagrams, port.calls});
  }
  std::ranges::sort(ports, std::greater(), [](const Port& port) {
    return std::tuple(port.datagrams, !port.is_ephemeral(), port.calls, ~port.number);
  });
  return ports;
}

void note_doubts(Survey& survey, Direction direction, bool has_traffic) {
  constexpr double good_share = 0.9;
  const FramingGuess& guess = survey.framing(direction);
  if (has_traffic && guess.share < good_share) {
    survey.doubts.push_back(fmt::format(
        "{}: {:.0f}% of the traffic fits the schema. The rest may be encrypted, or need a framing "
        "written by hand.",
        name_of(direction), 100 * guess.share));
  }
  for (const auto& [value, tied] : guess.cases) {
    if (tied.size() == 1) continue;
    survey.doubts.push_back(
        guess.type ? fmt::format("{}: type {} fits {} equally; pick one in its cases.",
                                 name_of(direction), value, names_of(tied))
                   : fmt::format("{}: {} fit equally; pick one with {}.", name_of(direction),
                                 names_of(tied), flag_of(direction)));
  }
}

Survey survey_port(std::uint32_t port, const std::vector<Conversation>& conversations,
                   const MessageTypes& types, const SurveyHints& hints) {
  Survey survey{port};
  std::array<std::vector<Bytes>, 2> datagrams;
  std::vector<Bytes> both;
  for (std::size_t i = 0; i < 2; ++i) {
    datagrams[i] = datagrams_of(conversations, port, both_directions[i], most_datagrams);
    both.insert(both.end(), datagrams[i].begin(), datagrams[i].end());
  }
  survey.transport = guess_transport(both);
  for (std::size_t i = 0; i < 2; ++i) {
    std::vector<Bytes> payloads = payloads_of(survey.transport, datagrams[i]);
    std::erase_if(payloads, [](Bytes payload) { return payload.empty(); });
    const MessageType* const hinted = hints.messages[i];
    survey.framings[i] = guess_framing(payloads, hinted != nullptr ? MessageTypes{hinted} : types);
    note_doubts(survey, both_directions[i], !payloads.empty());
  }
  return survey;
}

Survey survey_capture(const std::vector<Conversation>& conversations, const MessageTypes& types,
                      const SurveyHints& hints) {
  const std::vector<Port> ports = ports_of(conversations);
  if (ports.empty()) throw InputError("the capture has datagrams only on port 0");
  if (hints.server_port != 0) {
    if (std::ranges::find(ports, hints.server_port, &Port::number) == ports.end()) {
      throw InputError(fmt::format("the capture has no datagram on port {}; its busiest port is {}",
                                   hints.server_port, ports[0].number));
    }
    return survey_port(hints.server_port, conversations, types, hints);
  }

  std::vector<Port> tried;
  std::vector<std::uint32_t> fitting;
  std::optional<Survey> best;
  double best_weight = -1;
  for (const Port& port : ports) {
    if (tried.size() == most_ports) break;
    const auto server = std::ranges::find_if(tried, [&](const Port& other) {
      return std::ranges::any_of(conversations, [&](const Conversation& each) {
        return each.uses(port.number) && each.uses(other.number);
      });
    });
    if (server != tried.end()) {
      // A client, unless nothing but the order of speaking tells the two ends apart.
      if (server->datagrams == port.datagrams && server->is_ephemeral() == port.is_ephemeral() &&
          std::ranges::count(fitting, server->number) != 0)
        fitting.push_back(port.number);
      continue;
    }
    tried.push_back(port);
    Survey survey = survey_port(port.number, conversations, types, hints);
    const double share = std::max(survey.framings[0].share, survey.framings[1].share);
    if (share > 0) fitting.push_back(port.number);
    const double weight = share * static_cast<double>(port.datagrams);
    if (weight <= best_weight) continue;
    best_weight = weight;
    best = std::move(survey);
  }
  if (fitting.size() > 1) {
    best->doubts.push_back(fmt::format("The server's port may be any of {}; pick one with --port.",
                                       fmt::join(fitting, ", ")));
  } else if (fitting.empty()) {
    best->doubts.emplace_back(
        "No port fits the schema, so this is the busiest; set it with --port.");
  }
  return *best;
}

/// A server usually sends the larger message.
void guess_from_schema(Survey& survey, const MessageTypes& types, const SurveyHints& hints) {
  MessageTypes roots = outermost_of(types);
  std::map<const MessageType*, int> sizes;
  for (const MessageType* root : roots) {
    for (const MessageType* inner : reachable_from({root})) sizes[root] += inner->field_count();
  }
  std::ranges::stable_sort(roots, std::greater(),
                           [&](const MessageType* root) { return sizes[root]; });
  survey.framing(Direction::to_client).cases[0] = {roots[0]};
  survey.framing(Direction::to_server).cases[0] = {roots[roots.size() > 1 ? 1 : 0]};
  for (const Direction direction : both_directions) {
    if (roots.size() == 1 || hints.messages[static_cast<std::size_t>(direction)] != nullptr)
      continue;
    survey.doubts.push_back(fmt::format("{}: the message is a guess among {}; pick one with {}.",
                                        name_of(direction), names_of(roots), flag_of(direction)));
  }
}

}  // namespace

Survey survey_game(const Schema& schema, const std::vector<Conversation>& conversations,
                   const SurveyHints& hints) {
  const MessageTypes types = own_messages(schema);
  Survey survey = conversations.empty() ? Survey{hints.server_port}
                                        : survey_capture(conversations, types, hints);
  if (survey.framings[0].cases.empty() && survey.framings[1].cases.empty())
    guess_from_schema(survey, types, hints);
  for (std::size_t i = 0; i < 2; ++i) {
    if (hints.messages[i] != nullptr && survey.framings[i].share == 0)
      survey.framings[i].cases[0] = {hints.messages[i]};
  }
  return survey;
}

}  // namespace tightwire
