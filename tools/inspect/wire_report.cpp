#include "tools/inspect/wire_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "codec/compile/profile/input_error.hpp"
#include "tools/inspect/field_values.hpp"
#include "tools/inspect/wire_tap.hpp"

namespace tightwire {
namespace {

/// Each field's bits, in the plan's order. Presence, counts and pairing go under their message.
std::vector<std::pair<std::string, double>> bits_by_field(const WireTap::Bits& bits) {
  std::vector<std::pair<std::string, double>> fields;
  std::map<std::string, std::size_t> places;
  for (const auto& [where, count] : bits) {
    const auto [node, lane] = where;
    std::string name = lane == none || node->lanes[lane].is_structure
                           ? node->name + ":structure"
                           : node->lanes[lane].field_name();
    const auto [place, is_new] = places.emplace(name, fields.size());
    if (is_new) fields.emplace_back(std::move(name), 0);
    fields[place->second].second += count;
  }
  return fields;
}

void add_line(std::string& text, double bits, const std::string& name, std::string_view values) {
  const long tenths = std::lround(10 * std::max(bits, 0.0));
  fmt::format_to(std::back_inserter(text), "{:9}.{}  ", tenths / 10, tenths % 10);
  std::ranges::replace_copy_if(
      name, std::back_inserter(text), [](unsigned char letter) { return letter < ' '; }, '?');
  text.append(values.empty() ? "" : " = ").append(values) += '\n';
}

/// Returns the bits that its lines account for.
double add_datagram(std::string& text, const WireTap::Datagram& datagram, Direction direction,
                    FieldValues& reader) {
  if (datagram.bits.empty()) {
    const double bits = 8 * static_cast<double>(datagram.bytes.size());
    add_line(text, bits, "(raw datagram)", fmt::format("{:02x}", fmt::join(datagram.bytes, "")));
    return bits;
  }
  auto values = reader.read(direction, datagram.bytes);
  text += fmt::format("       bits  a datagram of {} bytes\n", datagram.bytes.size());
  double sum = 0;
  for (const auto& [name, bits] : bits_by_field(datagram.bits)) {
    const auto own = values.extract(name);
    if (own || bits >= 0.05) add_line(text, bits, name, own ? std::string_view(own.mapped()) : "");
    sum += bits;
  }
  // Those with no lane of their own, such as constants and the parts of a cell.
  for (const auto& [name, rest] : values) add_line(text, 0, name, rest);
  return sum;
}

}  // namespace

void report_wire(const std::shared_ptr<const Plan>& plan, const std::string& capture,
                 std::ostream& out) {
  WireTap tap(plan);
  FieldValues reader(*plan);
  std::optional<Time> start;
  std::size_t datagrams = 0;
  std::size_t unknown = 0;
  std::size_t undecoded = 0;
  read_capture(capture, [&](const CapturedDatagram& captured) {
    const std::optional<WireTap::Packet> packet = tap.take(captured);
    unknown += packet ? 0 : 1;
    if (!packet) return;
    if (!start) start = captured.time;
    std::string text =
        fmt::format("{:.6f} {} > {} {}, {} bytes{}{}\n",
                    std::chrono::duration<double>(captured.time - *start).count(),
                    captured.source.text(), captured.destination.text(), name_of(packet->direction),
                    captured.payload.size(), packet->note.empty() ? "" : ": ", packet->note);
    double rest = 8 * static_cast<double>(captured.payload.size());
    for (const WireTap::Datagram& datagram : packet->datagrams)
      rest -= add_datagram(text, datagram, packet->direction, reader);
    // The last fragment of a long body has fewer bits than its datagram.
    if (!packet->datagrams.empty() && rest >= 0)
      add_line(text, rest, "(header, check, padding)", "");
    datagrams += packet->datagrams.size();
    undecoded += packet->note.starts_with("not decoded") ? 1 : 0;
    out << text;
  });
  if (!start) {
    Location{capture}.fail(
        "it has no link's handshake; capture between connect and serve, from before a player "
        "joins");
  }
  out << fmt::format(
      "Decoded {} datagrams. {} packets could not be decoded, and {} belong to no link seen "
      "opening.\n",
      datagrams, undecoded, unknown);
}

}  // namespace tightwire
