#include "tools/inspect/wire_tap.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

namespace tightwire {
namespace {

constexpr std::size_t most_unused_welcomes = 64;

/// The bits that a decoder has read, less those that its state still holds.
double bits_used(const EntropyDecoder& decoder) {
  return static_cast<double>(decoder.bits.position) -
         std::log2(static_cast<double>(state_count + decoder.state));
}

const char* note_for(Verdict verdict) {
  switch (verdict) {
    case Verdict::accepted: return "an acknowledgement, or a fragment";
    case Verdict::duplicate: return "a duplicate";
    case Verdict::late: return "too late to be delivered";
    case Verdict::undecodable: return "not decoded: the capture lacks its baseline";
    default: return "not decoded: damaged, or of another opening";
  }
}

}  // namespace

WireTap::WireTap(std::shared_ptr<const Plan> plan) : plan_(std::move(plan)) {
  work_.transcoder.observe_decoding(this);
}

std::optional<WireTap::Packet> WireTap::take(const CapturedDatagram& packet) {
  Bytes bytes = packet.payload;
  if (read_hello(bytes)) return Packet{"hello", Direction::to_server};
  if (const std::optional<Welcome> welcome = read_welcome(bytes))
    return take_welcome(*welcome, links_[{packet.destination, packet.source}]);

  if (const auto up = links_.find({packet.source, packet.destination}); up != links_.end()) {
    if (const std::optional<Open> opening = read_open(bytes)) {
      open(*opening, up->second);
      bytes = bytes.subspan(Open::size);
    }
    return decode(up->second, Direction::to_server, bytes);
  }
  const auto down = links_.find({packet.destination, packet.source});
  if (down == links_.end()) return std::nullopt;
  if (has_marker(bytes, Marker::reset)) return Packet{"reset", Direction::to_client};
  return decode(down->second, Direction::to_client, bytes);
}

WireTap::Packet WireTap::take_welcome(const Welcome& welcome, Link& link) const {
  if (link.secrets.size() == most_unused_welcomes) link.secrets.erase(link.secrets.begin());
  link.secrets[welcome.cookie] = welcome.secret;
  const std::uint64_t id = welcome.cookie.plan;
  return {id == 0 ? "welcome to a raw link"
                  : fmt::format("welcome with plan {:016x}{}", id,
                                id == plan_->id ? "" : ", which is not the one given"),
          Direction::to_client};
}

void WireTap::open(const Open& open, Link& link) const {
  const auto secret = link.secrets.extract(open.cookie);
  if (!secret || link.opened == open.cookie) return;
  link.opened = open.cookie;
  if (!open.replaces_another) link.receivers = {};
  const Agreement agreement{open.cookie.plan == plan_->id ? plan_ : nullptr, secret.mapped(),
                            open.replaces_another};
  for (const Direction direction : both_directions)
    link.receivers[static_cast<std::size_t>(direction)].replace(agreement, opposite(direction), {});
}

WireTap::Packet WireTap::decode(Link& link, Direction direction, Bytes packet) {
  if (!link.opened) return {"not decoded: the capture lacks its link's opening", direction};
  if (link.opened->plan != 0 && link.opened->plan != plan_->id)
    return {fmt::format("not decoded: it needs plan {:016x}", link.opened->plan), direction};
  bits_.clear();
  Io io{work_, *this, {}};
  const Channel::Received received =
      link.receivers[static_cast<std::size_t>(direction)].receive(packet, io);
  if (!received.control.empty()) return {"a plan being fetched", direction};
  return {datagrams_.empty() ? note_for(received.verdict) : "", direction,
          std::exchange(datagrams_, {})};
}

void WireTap::on_datagram(Bytes datagram) {
  datagrams_.push_back({{datagram.begin(), datagram.end()}, std::exchange(bits_, {})});
}

void WireTap::on_start(const EntropyDecoder& decoder) { bits_so_far_ = bits_used(decoder); }

void WireTap::on_read(const Node& node, std::uint32_t lane, const EntropyDecoder& decoder) {
  const double before = std::exchange(bits_so_far_, bits_used(decoder));
  bits_[{&node, lane}] += bits_so_far_ - before;
}

}  // namespace tightwire
