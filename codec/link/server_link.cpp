#include "codec/link/server_link.hpp"

#include <algorithm>

#include "codec/link/plan_transfer.hpp"

namespace tightwire {
namespace {

/// The shortest data packet: one byte of header, and a check.
constexpr std::size_t shortest_packet = 4;

void send_reset(Bytes packet, Io& io) {
  std::array<std::uint8_t, 1 + max_echo_size> reset{static_cast<std::uint8_t>(Marker::reset)};
  io.output.on_packet({reset.data(), copy_bytes(&reset[1], echo_of(packet))});
}

}  // namespace

ServerLink::ServerLink(Opening opening, PacketSizes sizes) : sizes_(sizes) {
  reopen(std::move(opening));
}

void ServerLink::reopen(Opening opening) {
  channels_.replace(std::move(opening.agreement), Direction::to_client, sizes_);
  open_ = opening.open;
  preferred_plan_ = std::move(opening.preferred_plan);
  chunk_allowance_ = preferred_plan_ ? chunk_allowance(*preferred_plan_) : 0;
}

Verdict ServerLink::receive(Bytes packet, Io& io) {
  const std::optional<Open> open = read_open(packet);
  Channel& channel = *channels_.current;
  const bool is_opening = open && open->cookie == open_.cookie;
  if (open) packet = packet.subspan(Open::size);
  const auto [verdict, control] =
      is_opening ? channel.receive(packet, io) : channels_.receive(packet, io);
  if (is_opening && verdict == Verdict::accepted) channel.answer_at_once(io.now);
  if (!control.empty() && preferred_plan_)
    answer_plan_request(control, *preferred_plan_, chunk_allowance_, channel, io);
  return verdict;
}

Acceptor::Result Acceptor::receive(Bytes packet, Bytes address, ServerLink* known, Io& io) const {
  if (has_marker(packet, Marker::hello)) return {answer_hello(packet, address, io)};
  const std::optional<Open> open = read_open(packet);
  if (known != nullptr && (!open || open->cookie <= known->open().cookie))
    return {known->receive(packet, io)};
  if (open) {
    std::optional<Opening> opening = verify(*open, packet, address, io.now);
    if (opening) return {Verdict::accepted, std::move(opening)};
    if (known != nullptr) return {Verdict::failed_check};
  } else if (packet.size() < shortest_packet ||
             packet[0] > static_cast<std::uint8_t>(Marker::demand)) {
    return {Verdict::malformed};
  }
  send_reset(packet, io);
  return {Verdict::unknown_link};
}

Key Acceptor::secret_for(const Cookie& cookie, Bytes address) const noexcept {
  const std::array words{cookie.issued, cookie.nonce, cookie.plan, siphash(key_, 0, address)};
  const Bytes bytes(reinterpret_cast<const std::uint8_t*>(words.data()), sizeof words);
  return {siphash(key_, 1, bytes), siphash(key_, 2, bytes)};
}

Verdict Acceptor::answer_hello(Bytes packet, Bytes address, Io& io) const {
  const std::optional<Hello> hello = read_hello(packet);
  if (!hello) return Verdict::malformed;
  const auto shared = std::ranges::find_if(
      plans_, [&](const auto& plan) { return std::ranges::count(hello->plans, plan->id) != 0; });
  const Cookie cookie{static_cast<std::uint64_t>(io.now.count()), hello->nonce,
                      shared != plans_.end() ? (*shared)->id : 0};
  io.output.on_packet(
      write_welcome({cookie, secret_for(cookie, address), plans_.empty() ? 0 : plans_[0]->id}));
  return Verdict::accepted;
}

std::optional<Opening> Acceptor::verify(const Open& open, Bytes packet, Bytes address,
                                        Time now) const {
  const std::uint64_t age = static_cast<std::uint64_t>(now.count()) - open.cookie.issued;
  const Key secret = secret_for(open.cookie, address);
  if (age >= static_cast<std::uint64_t>(lifetime_.count()) || !is_sealed(packet, secret))
    return std::nullopt;
  const auto plan =
      std::ranges::find_if(plans_, [&](const auto& each) { return each->id == open.cookie.plan; });
  if (plan == plans_.end() && open.cookie.plan != 0) return std::nullopt;
  return Opening{open,
                 {plan != plans_.end() ? *plan : nullptr, secret, open.replaces_another},
                 plans_.empty() ? nullptr : plans_[0]};
}

}  // namespace tightwire
