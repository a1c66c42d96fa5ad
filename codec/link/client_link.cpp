#include "codec/link/client_link.hpp"

#include <algorithm>

namespace tightwire {
namespace {

using namespace std::chrono_literals;

constexpr Time first_retry = 200ms;
constexpr Time longest_retry = 1s;
constexpr Time give_up_opening_after = 5s;

/// A client that only listens must still learn that the server has lost it.
constexpr Time probe_after_silence = 1s;

/// By then the cookie of a welcome that waits unread may have expired.
constexpr Time hello_lapses_after = 8s;

// A live server acknowledges every 24 packets.
constexpr unsigned stalls_after_sends = 64;
constexpr Time stalls_after = 2s;

constexpr std::size_t max_queued_datagrams = 1024;
constexpr std::size_t max_queued_bytes = std::size_t{256} << 10;

}  // namespace

class ClientLink::Recorder final : public LinkOutput {
 public:
  Recorder(ClientLink& link, Io& outer) noexcept
      : io{outer.work, *this, outer.now}, link_(link), output_(outer.output) {}

  void on_packet(Bytes packet) override {
    const Bytes echo = echo_of(packet);
    link_.echoes_[link_.packets_sent_++ % link_.echoes_.size()] = {
        load_little(echo.data(), echo.size()), echo.size()};
    link_.last_sent_ = io.now;
    output_.on_packet(packet);
  }
  void on_datagram(Bytes datagram) override { output_.on_datagram(datagram); }

  Io io;

 private:
  ClientLink& link_;
  LinkOutput& output_;
};

ClientLink::ClientLink(Options options, const Seed& seed)
    : options_(std::move(options)),
      token_(load<Key>(seed.data())),
      nonce_key_(load<Key>(&seed[16])) {}

void ClientLink::send(std::span<const Bytes> datagrams, Io& io) {
  if (channels_.current) {
    Recorder recorder(*this, io);
    channels_.current->send(datagrams, recorder.io);
    if (stalls_at_ == never && !datagrams.empty() && channels_.current->prefix.empty() &&
        ++unanswered_sends_ == stalls_after_sends)
      stalls_at_ = io.now + stalls_after;
    return;
  }
  for (const Bytes datagram : datagrams) enqueue(datagram, io);
  reopen(io);
}

void ClientLink::enqueue(Bytes datagram, Io& io) {
  if (datagram.size() > max_datagram_size) return;
  queue_.emplace_back(datagram.begin(), datagram.end());
  queued_bytes_ += datagram.size();
  while (queue_.size() > max_queued_datagrams || queued_bytes_ > max_queued_bytes) {
    queued_bytes_ -= queue_.front().size();
    queue_.pop_front();
    ++io.work.counters.queue_overflows;
  }
}

void ClientLink::start_opening(Io& io) {
  hello_ = Hello{siphash(nonce_key_, openings_++, {}), format_version, {}};
  for (const auto& plan : options_.plans) hello_->plans.push_back(plan->id);
  hello_interval_ = first_retry;
  send_hello(io);
}

void ClientLink::send_hello(Io& io) {
  hello_at_ = io.now + hello_interval_;
  hello_interval_ = std::min(2 * hello_interval_, longest_retry);
  if (hello_) io.output.on_packet(write_hello(*hello_));
}

Verdict ClientLink::receive(Bytes packet, Io& io) {
  if (has_marker(packet, Marker::welcome)) return take_welcome(packet, io);
  if (has_marker(packet, Marker::reset)) return take_reset(packet, io);
  if (!channels_.current) return Verdict::unknown_link;
  const auto [verdict, control] = channels_.receive(packet, io);
  if (verdict == Verdict::accepted) note_answer(io.now);
  if (channels_.current->highest_received() != 0) channels_.current->prefix.clear();
  if (!control.empty() && fetch_) {
    if (std::shared_ptr<const Plan> plan = fetch_->take(control, io.now))
      add_plan(std::move(plan), io);
  }
  return verdict;
}

void ClientLink::note_answer(Time now) noexcept {
  last_received_ = now;
  unanswered_sends_ = 0;
  stalls_at_ = never;
}

bool ClientLink::hello_has_lapsed(Time now) const noexcept {
  return hello_at_ <= now - hello_lapses_after;
}

Verdict ClientLink::take_welcome(Bytes packet, Io& io) {
  const std::optional<Welcome> welcome = read_welcome(packet);
  if (!welcome) return Verdict::malformed;
  if (!hello_ || welcome->cookie.nonce != hello_->nonce) return Verdict::duplicate;
  const auto has_id = [](std::uint64_t id) {
    return [id](const auto& plan) { return plan->id == id; };
  };
  const auto plan = std::ranges::find_if(options_.plans, has_id(welcome->cookie.plan));
  if (plan == options_.plans.end() && welcome->cookie.plan != 0) return Verdict::malformed;
  if (hello_has_lapsed(io.now)) {
    start_opening(io);
    return Verdict::late;
  }

  const bool replaces = channels_.current != nullptr;
  channels_.replace({plan != options_.plans.end() ? *plan : nullptr, welcome->secret, replaces},
                    Direction::to_server, options_.sizes);
  channels_.current->prefix = write_open({welcome->cookie, token_, replaces}, welcome->secret);
  welcome_ = *welcome;
  welcomed_at_ = io.now;
  note_answer(io.now);
  hello_.reset();
  hello_at_ = never;
  echoes_ = {};

  const bool lacks_plan = welcome->preferred_plan != 0 &&
                          std::ranges::none_of(options_.plans, has_id(welcome->preferred_plan));
  if (!lacks_plan || !options_.fetches_plans || welcome->version != format_version) {
    fetch_.reset();
  } else if (!fetch_ || fetch_->id() != welcome->preferred_plan) {
    fetch_.emplace(welcome->preferred_plan);
  }

  Recorder recorder(*this, io);
  if (queue_.empty()) channels_.current->send_body({}, recorder.io);
  channels_.current->send(std::vector<Bytes>(queue_.begin(), queue_.end()), recorder.io);
  queue_.clear();
  queued_bytes_ = 0;
  return Verdict::accepted;
}

Verdict ClientLink::take_reset(Bytes packet, Io& io) {
  const Bytes echo = packet.subspan(1);
  if (echo.empty() || echo.size() > max_echo_size) return Verdict::malformed;
  if (std::ranges::count(echoes_, Echo{load_little(echo.data(), echo.size()), echo.size()}) == 0) {
    return Verdict::failed_check;
  }
  reopen(io);
  return Verdict::accepted;
}

void ClientLink::add_plan(std::shared_ptr<const Plan> plan, Io& io) {
  const std::uint64_t id = plan->id;
  std::erase_if(options_.plans, [&](const auto& held) { return held->id == id; });
  options_.plans.insert(options_.plans.begin(), std::move(plan));
  if (options_.plans.size() > Hello::max_plans) options_.plans.resize(Hello::max_plans);
  if (fetch_ && fetch_->id() == id) fetch_.reset();
  if (hello_ || (channels_.current && welcome_.preferred_plan == id && welcome_.cookie.plan != id))
    start_opening(io);
}

Time ClientLink::probe_time() const noexcept {
  if (!channels_.current->prefix.empty())
    return last_sent_ + (hello_ ? longest_retry : first_retry);
  return std::max(last_sent_, last_received_) + probe_after_silence;
}

Time ClientLink::give_up_time() const noexcept {
  if (hello_) return never;
  return std::min(stalls_at_,
                  channels_.current->prefix.empty() ? never : welcomed_at_ + give_up_opening_after);
}

Time ClientLink::deadline() const noexcept {
  if (!channels_.current) return hello_at_;
  return std::min({hello_at_, channels_.current->deadline(), probe_time(),
                   fetch_ ? fetch_->deadline() : never, give_up_time()});
}

void ClientLink::poll(Io& io) {
  if (hello_has_lapsed(io.now)) start_opening(io);
  if (hello_at_ <= io.now) send_hello(io);
  if (!channels_.current) return;
  Channel& channel = *channels_.current;
  if (give_up_time() <= io.now) start_opening(io);
  Recorder recorder(*this, io);
  if (fetch_) fetch_->poll(channel, recorder.io);
  if (probe_time() <= io.now) channel.answer_at_once(io.now);
  channel.poll(recorder.io);
}

}  // namespace tightwire
