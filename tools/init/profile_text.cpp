#include "tools/init/profile_text.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tightwire {
namespace {

namespace fs = std::filesystem;

/// Relative within one tree, so that the two can move together.
std::string format_paths(const std::vector<std::string>& paths, const fs::path& folder) {
  std::vector<std::string> quoted;
  for (const std::string& path : paths) {
    const fs::path whole = weakly_canonical(fs::absolute(path));
    const fs::path relative = whole.lexically_relative(folder);
    const auto parting = std::mismatch(whole.begin(), whole.end(), folder.begin(), folder.end());
    const bool is_near = std::distance(whole.begin(), parting.first) > 1;  // More than the root.
    quoted.push_back(quote((is_near ? relative : whole).string()));
  }
  return fmt::format("[{}]", fmt::join(quoted, ", "));
}

std::string format_number(std::string_view name, const HeaderNumber& number) {
  const std::string_view order = number.is_big_endian ? "be" : "le";
  return fmt::format("  {{ field = \"{}\", type = \"u{}{}\" }},\n", name, 8 * number.size,
                     number.size == 1 ? "" : order);
}

std::string format_header(const FramingGuess& guess) {
  std::string text;
  for (std::size_t at = 0; at < guess.header_size;) {
    const bool is_type = guess.type && guess.type->at == at;
    const bool is_length = guess.length && guess.length->at == at;
    const HeaderNumber number = is_type ? *guess.type : is_length ? *guess.length : HeaderNumber{};
    text += format_number(is_type     ? "type"
                          : is_length ? "length"
                                      : fmt::format("byte_{}", at),
                          number);
    at += number.size;
  }
  if (text.find("byte_") == std::string::npos) return text;
  return "  # If a byte_ field is part of a checksum, add checksum = true: lossy rules would break "
         "it.\n" +
         text;
}

std::string format_direction(const Survey& survey, Direction direction) {
  const FramingGuess& guess = survey.framing(direction);
  const std::string table = fmt::format("\n[{}]\n", name_of(direction));
  if (guess.cases.empty()) {
    if (survey.transport == Transport::bare)
      return fmt::format("\n# No message was seen {}, so that way travels as opaque bytes.\n",
                         direction == Direction::to_client ? "from the server" : "from a client");
    return table + "framing = [{ bytes = \"data\" }]  # No message was seen this way.\n";
  }
  std::vector<std::string> cases;
  for (const auto& [value, tied] : guess.cases)
    cases.push_back(fmt::format("{} = {}", value, quote(tied.front()->full_name())));
  std::string body =
      guess.type ? fmt::format("switch = \"type\", cases = {{ {} }}", fmt::join(cases, ", "))
                 : "message = " + quote(guess.cases.begin()->second.front()->full_name());
  if (guess.header_size == 0) return table + body + "\n";
  if (guess.length) body += ", size = \"length\"";
  if (guess.length_includes_header) body += ", includes_header = true";
  return fmt::format("{}framing = [\n{}  {{ {} }},\n]\n", table, format_header(guess), body);
}

std::string format_offers(const std::vector<Offer>& offers, std::string_view prefix) {
  if (offers.empty()) return "";
  std::string text =
      "\n# Each rule below is lossy. Take the \"#\" off those whose error the game can live with,\n"
      "# and set the bounds to suit. A value that its rule cannot hold still arrives, exactly.\n";
  const MessageType* table = nullptr;
  for (const Offer& offer : offers) {
    if (table != offer.field->containing_type()) {
      table = offer.field->containing_type();
      text += fmt::format("\n[fields.{}]\n", quote(table->full_name()));
    }
    text += fmt::format("{}{} = {{ {} }}", prefix, offer.field->name(), offer.rule);
    if (!offer.seen.empty()) text += "  # " + offer.seen;
    if (offer.saving) text += fmt::format("; saves {:.2f} bytes a datagram", *offer.saving);
    text += "\n";
  }
  return text;
}

}  // namespace

std::string format_schema(const std::vector<std::string>& schemas,
                          const std::vector<std::string>& import_paths, const fs::path& folder) {
  std::string text = fmt::format(
      "# A Tightwire profile. As written it is lossless: every datagram arrives byte for byte.\n\n"
      "schema = {}\n",
      format_paths(schemas, folder));
  if (!import_paths.empty())
    text += fmt::format("import_paths = {}\n", format_paths(import_paths, folder));
  return text;
}

std::string format_profile(const Survey& survey, const std::vector<Offer>& offers,
                           bool take_offers) {
  const std::string_view prefix = take_offers ? "" : "# ";
  std::string text = survey.server_port != 0
                         ? fmt::format("server_port = {}\n", survey.server_port)
                         : "# server_port = 7777  # Training needs it, to tell the directions "
                           "apart.\n";
  if (survey.transport != Transport::bare)
    text += fmt::format("transport = \"{}\"\n", name_of(survey.transport));
  if (survey.transport == Transport::kcp && !offers.empty()) {
    text += fmt::format(
        "{}whole_messages = true  # Lossy rules need it: KCP never cuts a message.\n", prefix);
  }
  if (!survey.doubts.empty()) text += "\n";
  for (const std::string& doubt : survey.doubts) text += "# Check: " + doubt + "\n";
  return text + format_direction(survey, Direction::to_client) +
         format_direction(survey, Direction::to_server) + format_offers(offers, prefix);
}

}  // namespace tightwire
