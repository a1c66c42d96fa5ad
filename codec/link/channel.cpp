#include "codec/link/channel.hpp"

namespace tightwire {
namespace {

using namespace std::chrono_literals;

// A new baseline is acknowledged by the next packet, or alone after a time or a count of packets.
// Without one, acknowledgements only keep the numbers short, and can be rarer.
constexpr Time news_delay = 100ms;
constexpr unsigned alone_after_with_news = 8;
constexpr unsigned alone_after = 24;
constexpr unsigned ride_after = 16;

// A failed narrow check adds to the suspicion, and a packet that passes takes one away.
constexpr unsigned suspicion_of_failure = 8;
constexpr unsigned demand_wide_at = 128 * suspicion_of_failure;
constexpr unsigned refuse_narrow_at = 1024 * suspicion_of_failure;
constexpr Time demand_again_after = 1s;

constexpr std::size_t max_overhead = max_header_size + 8;

}  // namespace

Channel::Channel(Agreement agreement, Direction sends, PacketSizes sizes) noexcept
    : agreement_(std::move(agreement)),
      sends_(sends),
      sizes_(sizes),
      packer_(agreement_.plan.get(), sends),
      unpacker_(agreement_.plan.get(), opposite(sends)) {}

void Channel::send(std::span<const Bytes> datagrams, Io& io) {
  packer_.pack(datagrams, sizes_.shared - prefix.size() - max_overhead, *this, io);
}

Header Channel::next_header(bool alone) const noexcept {
  Header header{sent_ + 1, width_for(sent_ + 1 - acknowledged_), std::nullopt, check_};
  if (check_ == CheckSize::narrow && agreement_.replaces_another && acknowledged_ < overlap) {
    header.check = CheckSize::wide;
  }
  const bool is_wanted = alone || acknowledge_by_ != never || unreported_ >= ride_after ||
                         (unreported_ != 0 && newest_kept_.width != Width::small);
  if (is_wanted && newest_kept_.number != 0) {
    header.acknowledgement = newest_kept_;
    if (unpacker_.news.needs_run && unreported_ > 1)
      header.acknowledgement->run = window_.run_before(newest_kept_.number);
  }
  return header;
}

void Channel::send_body(Bytes body, Io& io) {
  const Header header = next_header(body.empty());
  const auto exact_size = [&] {
    std::array<std::uint8_t, max_header_size> bytes{};
    return static_cast<std::size_t>(write_header(header, bytes.data()) - bytes.data()) +
           size_of(header.check);
  };
  const std::size_t size = prefix.size() + body.size();
  if (size + max_overhead <= sizes_.whole || size + exact_size() <= sizes_.whole) {
    send_packet(header, {}, body, io);
    return;
  }
  const std::size_t most = sizes_.shared - prefix.size() - max_overhead - fragment_header_size;
  const std::size_t count = (body.size() + most - 1) / most;
  for (std::size_t index = 0; index < count; ++index) {
    const std::array front{static_cast<std::uint8_t>(PieceKind::fragment),
                           static_cast<std::uint8_t>(index), static_cast<std::uint8_t>(count)};
    const Bytes rest = body.subspan(index * most);
    send_packet(next_header(false), front, rest.first(std::min(most, rest.size())), io);
  }
}

void Channel::send_packet(const Header& header, Bytes front, Bytes rest, Io& io) {
  std::uint8_t* const packet = room_for(io.work.packet, sizes_.whole + max_overhead);
  std::uint8_t* const start = copy_bytes(packet, prefix);
  std::uint8_t* const end = copy_bytes(copy_bytes(write_header(header, start), front), rest);
  store(end, check_of(agreement_.secret, sends_, header.sequence, {start, end}));
  sent_ = header.sequence;
  if (header.acknowledgement) {
    unreported_ = waiting_ = 0;
    unpacker_.news = {};
  }
  acknowledge_by_ = never;
  if (timed_ == 0 && !rest.empty()) {
    timed_ = sent_;
    timed_at_ = io.now;
  }
  io.output.on_packet({packet, end + size_of(header.check)});
}

Channel::Received Channel::receive(Bytes packet, Io& io) {
  Header header;
  const std::optional<Bytes> body = read_header(packet, header);
  if (!body) return {Verdict::malformed};
  header.sequence = expand_sequence(header, window_.highest());
  if (body->size() > 1) unpacker_.prefetch();
  if (!passes_check(packet, header, io.now)) return {Verdict::failed_check};
  if (window_.is_late(header.sequence)) return {Verdict::late};
  if (window_.has(header.sequence)) return {Verdict::duplicate};

  if (suspicion_ != 0 && suspicion_ < demand_wide_at) --suspicion_;
  if (header.check == CheckSize::narrow) last_narrow_ = std::max(last_narrow_, header.sequence);
  if (header.check == CheckSize::demanding && check_ == CheckSize::narrow) check_ = CheckSize::wide;
  if (header.sequence > window_.highest()) {
    io.work.counters.packets_skipped += header.sequence - window_.highest() - 1;
    // A late packet's acknowledgement is stale, and could be expanded wrongly.
    if (header.acknowledgement) take_acknowledgement(*header.acknowledgement, io);
  } else {
    ++io.work.counters.packets_reordered;
  }
  window_.add(header.sequence);

  const bool is_control =
      !body->empty() && ((*body)[0] == static_cast<std::uint8_t>(PieceKind::plan_request) ||
                         (*body)[0] == static_cast<std::uint8_t>(PieceKind::plan_chunk));
  const Verdict verdict = take_body(is_control ? Bytes() : *body, header, io);
  unpacker_.release(window_, io.work);
  return {verdict, is_control ? *body : Bytes()};
}

bool Channel::passes_check(Bytes packet, const Header& header, Time now) noexcept {
  const std::size_t size = size_of(header.check);
  const std::uint64_t expected = check_of(agreement_.secret, opposite(sends_), header.sequence,
                                          packet.first(packet.size() - size));
  if (header.check != CheckSize::narrow)
    return expected == load<std::uint64_t>(packet.last(size).data());

  const bool peer_is_wide =
      check_ != CheckSize::narrow && window_.is_late(last_narrow_ + ReceiveWindow::reach);
  if (suspicion_ >= refuse_narrow_at) {
    acknowledge_by_ = std::min(acknowledge_by_, now + demand_again_after);
    return false;
  }
  if (peer_is_wide) return false;
  if ((expected & low_bits(24)) == load_little(packet.last(size).data(), size)) return true;
  suspicion_ += suspicion_of_failure;
  if (suspicion_ >= demand_wide_at && check_ != CheckSize::demanding) {
    check_ = CheckSize::demanding;
    answer_at_once(now);
  }
  return false;
}

void Channel::take_acknowledgement(const Acknowledgement& read, Io& io) {
  const SequenceNumber number = expand_acknowledgement(read, acknowledged_);
  if (number > sent_ || read.run >= number) return;
  acknowledged_ = number;
  packer_.acknowledge(number - read.run, number, io.work);
  if (timed_ != 0 && number >= timed_) {
    ++io.work.counters.round_trips;
    io.work.counters.round_trip_total += io.now - timed_at_;
    timed_ = 0;
  }
}

Verdict Channel::take_body(Bytes body, const Header& header, Io& io) {
  Acknowledgement kept{header.sequence, header.width};
  std::size_t count = 1;
  if (!body.empty() && body[0] == static_cast<std::uint8_t>(PieceKind::fragment)) {
    if (!Reassembly::is_sound(body, header.sequence)) return Verdict::undecodable;
    if (!reassembly_) reassembly_ = std::make_unique<Reassembly>();
    const Reassembly::Body* const whole = reassembly_->add(body, header, window_);
    if (whole == nullptr) return Verdict::accepted;
    kept = {whole->first, whole->width};
    count = whole->count;
    body = whole->bytes;
  }
  if (!unpacker_.unpack(body, kept.number, io)) return Verdict::undecodable;

  for (std::size_t i = 0; i < count; ++i) window_.mark_kept(kept.number + i);
  if (kept.number > newest_kept_.number) newest_kept_ = kept;
  unreported_ += static_cast<unsigned>(count);
  if (!body.empty()) waiting_ += static_cast<unsigned>(count);
  const bool has_news = unpacker_.news.has_baseline;
  if (has_news) acknowledge_by_ = std::min(acknowledge_by_, io.now + news_delay);
  if (waiting_ >= (has_news ? alone_after_with_news : alone_after)) answer_at_once(io.now);
  return Verdict::accepted;
}

}  // namespace tightwire
