#include "proxy/relay/connect_relay.hpp"

#include <algorithm>

#include "codec/link/client_link.hpp"
#include "proxy/relay/log.hpp"

namespace tightwire {
namespace {

constexpr Time longest_opening = std::chrono::seconds(2);

/// How long an upstream is silent before the way to it is checked, and between such checks.
constexpr Time suspicious_silence = std::chrono::seconds(2);

class ConnectSession final : public Session, LinkOutput {
 public:
  ConnectSession(const RelayContext& context, ClientLink::Options options,
                 const ClientLink::Seed& seed, Time loyal_for)
      : context_(context),
        fetches_plans_(options.fetches_plans),
        loyal_for_(loyal_for),
        link_(std::move(options), seed) {}

  void send(std::span<const Bytes> datagrams, Time now) {
    last_active = now;
    if (!started_) started_ = heard_at_ = now;
    for (const Bytes datagram : datagrams) {
      context_.counters.datagrams(Direction::to_server).add(datagram);
      context_.counters.dropped(Drop::too_large) += datagram.size() > max_datagram_size ? 1 : 0;
    }
    Io io{context_.work, *this, now};
    link_.send(datagrams, io);
  }

  void from_upstream(std::span<const Bytes> packets, Time now) override {
    const Plan* const newest = link_.plans().empty() ? nullptr : link_.plans()[0].get();
    if (!packets.empty()) heard_at_ = now;
    Io io{context_.work, *this, now};
    for (const Bytes packet : packets) {
      context_.counters.packets(Direction::to_client).add(packet);
      const Verdict verdict = link_.receive(packet, io);
      if (verdict != Verdict::accepted) ++context_.counters.dropped(static_cast<Drop>(verdict));
      if (verdict == Verdict::accepted && has_marker(packet, Marker::welcome))
        report(*link_.welcome());
    }
    if (!link_.plans().empty() && link_.plans()[0].get() != newest)
      context_.network.share_plan(link_.plans()[0]);
  }

  void offer(const PlanList& plans, Time now) {
    Io io{context_.work, *this, now};
    for (std::size_t i = plans.size(); i-- > 0;) link_.add_plan(plans[i], io);
  }

  void poll(Time now) override {
    Io io{context_.work, *this, now};
    link_.poll(io);
    static RareWarning warn;
    if (link_.welcome() == nullptr && now - started_.value_or(now) > longest_opening)
      warn([] { return "no answer from the upstream; is tightwire serve listening there?"; });
  }

  [[nodiscard]] std::shared_ptr<Upstream> better_upstream(Time now) override {
    if (now - std::max(heard_at_, checked_at_) < suspicious_silence) return nullptr;
    checked_at_ = now;
    // A live server is silent in a quiet game too, but it answers a hello.
    if (!link_.awaits_welcome()) content_at_ = now;
    Io io{context_.work, *this, now};
    if (now - heard_at_ >= loyal_for_) link_.reopen(io);
    const bool may_follow =
        link_.welcome() == nullptr || now - std::max(heard_at_, content_at_) >= loyal_for_;
    return context_.network.replacement_for(*upstream, may_follow);
  }

  [[nodiscard]] Time deadline() const noexcept override { return link_.deadline(); }

 private:
  void on_packet(Bytes packet) override {
    context_.counters.packets(Direction::to_server).add(packet);
    context_.network.send_upstream(*upstream, packet);
  }

  void on_datagram(Bytes datagram) override {
    last_active = heard_at_;
    context_.counters.datagrams(Direction::to_client).add(datagram);
    context_.network.send_to_client(peer, datagram);
  }

  void report(const Welcome& welcome) const {
    if (welcome.cookie.plan != 0) return;
    ++context_.counters.raw_links;
    if (fetches_plans_ && welcome.preferred_plan != 0 && welcome.version == format_version) return;
    static RareWarning warn;
    warn([&] {
      if (welcome.version != format_version) {
        return fmt::format(
            "sending raw datagrams: the server has format version {}, and this program {}",
            welcome.version, format_version);
      }
      return fmt::format(
          "sending raw datagrams: no plan in common with the server, which prefers {:016x}",
          welcome.preferred_plan);
    });
  }

  const RelayContext& context_;
  bool fetches_plans_;
  Time loyal_for_;  ///< The silence before a hello, and the wait for its answer.
  ClientLink link_;
  std::optional<Time> started_;
  Time heard_at_{};
  Time checked_at_{};
  Time content_at_{};  ///< The last check at which no hello awaited its answer.
};

}  // namespace

void ConnectRelay::configure(std::shared_ptr<const Settings> settings, const Route& route,
                             Time now) {
  Relay::configure(std::move(settings), route, now);
  const auto id = [](const auto& plan) { return plan->id; };
  if (std::ranges::equal(plans_, route.plans, {}, id, id)) return;
  plans_ = route.plans;
  for_each_session([&](Session& session) {
    static_cast<ConnectSession&>(session).offer(plans_, now);
    attend(session, now);
  });
}

void ConnectRelay::from_client(const Peer& peer, std::span<const Bytes> datagrams, Time now) {
  Session* session = find(peer);
  if (session == nullptr) {
    ClientLink::Seed seed{};
    context().network.fill_random(seed);
    session =
        add(std::make_unique<ConnectSession>(
                context(), ClientLink::Options{plans_, settings().sizes, settings().fetches_plans},
                seed, settings().idle_timeout / 2),
            peer, player_at(peer), now);
  }
  if (session == nullptr) return;
  static_cast<ConnectSession*>(session)->send(datagrams, now);
  attend(*session, now);
}

}  // namespace tightwire
