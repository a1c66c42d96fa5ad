#include "proxy/relay/serve_relay.hpp"

#include "proxy/relay/log.hpp"

namespace tightwire {
namespace {

/// A handshake may need its welcome sent again, and a restart draws a reset for many packets.
constexpr std::size_t answers_for_a_handshake = 8;

/// A client without the plan starts raw, and has mostly fetched it by then.
constexpr Time time_to_fetch = std::chrono::seconds(3);

}  // namespace

void Roster::forget_evictions_before(Time moment) {
  for (; !evictions.empty() && evictions.front().first < moment; evictions.pop_front()) {
    const auto found = evicted.find(evictions.front().second);
    if (found != evicted.end() && Time(found->second.issued) < moment) evicted.erase(found);
  }
}

class ServeRelay::LinkSession final : public Session, public LinkOutput {
 public:
  LinkSession(const RelayContext& context, Roster& roster, Opening opening, PacketSizes sizes)
      : link(std::move(opening), sizes),
        context_(context),
        roster_(roster),
        memory_(context.admission.link_memory) {}
  LinkSession(const LinkSession&) = delete;
  LinkSession& operator=(const LinkSession&) = delete;

  ~LinkSession() override {
    const std::lock_guard lock(roster_.mutex);
    const auto found = roster_.players.find(link.open().token);
    if (found != roster_.players.end() && found->second.session == this)
      roster_.players.erase(found);
  }

  void from_upstream(std::span<const Bytes> datagrams, Time now) override {
    if (!has_peer || datagrams.empty()) return;
    last_active = now;
    for (const Bytes datagram : datagrams) {
      context_.counters.datagrams(Direction::to_client).add(datagram);
      context_.counters.dropped(Drop::too_large) += datagram.size() > max_datagram_size ? 1 : 0;
    }
    Io io{context_.work, *this, now};
    link.send(datagrams, io);
  }

  void poll(Time now) override {
    Io io{context_.work, *this, now};
    link.poll(io);
    if (now < warn_at) return;
    warn_at = never;
    static RareWarning warn;
    warn([&] {
      return fmt::format(
          "sending raw datagrams to {}: it has no plan or format version in common with this "
          "server",
          peer.remote.text());
    });
  }

  [[nodiscard]] Time deadline() const noexcept override {
    return std::min(link.deadline(), warn_at);
  }

  [[nodiscard]] const MemoryShare* book_memory() noexcept override {
    return memory_.book(link.weight()) ? &memory_ : nullptr;
  }

  void on_evicted(Time now) override {
    const std::lock_guard lock(roster_.mutex);
    Cookie& newest = roster_.evicted[link.open().token];
    newest = std::max(newest, link.open().cookie);
    roster_.evictions.emplace_back(now, link.open().token);
  }

  void on_packet(Bytes packet) override {
    if (!has_peer) return;
    context_.counters.packets(Direction::to_client).add(packet);
    context_.network.send_to_client(peer, packet);
  }

  void on_datagram(Bytes datagram) override {
    context_.counters.datagrams(Direction::to_server).add(datagram);
    context_.network.send_upstream(*upstream, datagram);
  }

  ServerLink link;
  Time warn_at = never;  ///< That the link is still raw.

 private:
  const RelayContext& context_;
  Roster& roster_;
  MemoryShare memory_;
};

/// Answers a sender that has proved nothing, at a rate that leaves time for those who have.
class ServeRelay::Replies final : public LinkOutput {
 public:
  Replies(ServeRelay& relay, const Peer& peer, bool has_session, Time now) noexcept
      : relay_(relay), peer_(peer), has_session_(has_session), now_(now) {}

  void on_packet(Bytes packet) override {
    const bool is_welcome = has_marker(packet, Marker::welcome);
    RateLimit& limit = has_session_ ? relay_.answers_to_players_
                                    : (is_welcome ? relay_.welcomes_ : relay_.resets_);
    if (!limit.allows(now_, answers_for_a_handshake * relay_.settings().handshakes_per_second)) {
      if (is_welcome) relay_.count_drop(Drop::handshake_rate, peer_);
      return;
    }
    relay_.context().counters.packets(Direction::to_client).add(packet);
    relay_.context().network.send_to_client(peer_, packet);
  }

  void on_datagram(Bytes /*datagram*/) override {}

 private:
  ServeRelay& relay_;
  const Peer& peer_;
  bool has_session_;
  Time now_;
};

void ServeRelay::configure(std::shared_ptr<const Settings> settings, const Route& route, Time now) {
  acceptor_ = Acceptor(cookie_key_, route.plans,
                       std::min(Acceptor::cookie_lifetime, settings->idle_timeout));
  Relay::configure(std::move(settings), route, now);
}

void ServeRelay::from_client(const Peer& peer, std::span<const Bytes> packets, Time now) {
  auto* session = static_cast<LinkSession*>(find(peer));
  Replies replies(*this, peer, session != nullptr, now);
  for (const Bytes packet : packets) {
    context().counters.packets(Direction::to_server).add(packet);
    const bool is_for_link = session != nullptr && !has_marker(packet, Marker::hello);
    Io io{context().work, is_for_link ? static_cast<LinkOutput&>(*session) : replies, now};
    auto [verdict, opening] =
        acceptor_.receive(packet, peer.bytes(), session != nullptr ? &session->link : nullptr, io);
    if (opening) {
      LinkSession* const admitted = admit(std::move(*opening), peer, now);
      session = static_cast<LinkSession*>(find(peer));
      if (admitted == nullptr || admitted != session) continue;
      Io own{context().work, *session, now};
      verdict = session->link.receive(packet, own);
    }
    count(verdict, peer);
    if (is_for_link && verdict == Verdict::accepted) session->last_active = now;
  }
  if (session != nullptr) attend(*session, now);
}

ServeRelay::LinkSession* ServeRelay::admit(Opening opening, const Peer& peer, Time now) {
  const Open open = opening.open;
  const bool is_raw = !opening.agreement.plan;
  const std::lock_guard lock(roster_.mutex);
  const auto found = roster_.players.find(open.token);
  const Roster::Entry* const known = found != roster_.players.end() ? &found->second : nullptr;
  roster_.forget_evictions_before(now - Acceptor::cookie_lifetime);
  const auto evicted = roster_.evicted.find(open.token);
  if ((known != nullptr && open.cookie <= known->cookie) ||
      (evicted != roster_.evicted.end() && open.cookie <= evicted->second)) {
    count_drop(Drop::duplicate, peer);
    return nullptr;
  }

  Session* session = nullptr;
  if (known != nullptr && known->relay == this) {
    session = known->session;
    context().counters.sessions_moved += session->peer == peer ? 0 : 1;
    static_cast<LinkSession*>(session)->link.reopen(std::move(opening));
    session->last_active = now;
    set_peer(*session, peer);
  } else {
    auto made =
        std::make_unique<LinkSession>(context(), roster_, std::move(opening), settings().sizes);
    if (known != nullptr) {
      // This worker may still have the session that the player left it with, on the same socket.
      if (Session* const left = find(*known->session->upstream)) remove(*left);
      made->place = known->session->place;
      made->upstream = known->session->upstream;
      ++context().counters.sessions_moved;
    }
    session = add(std::move(made), peer, open.token, now);
    if (session == nullptr) return nullptr;
  }
  roster_.players[open.token] = {open.cookie, this, session};

  context().counters.raw_links += is_raw ? 1 : 0;
  static_cast<LinkSession*>(session)->warn_at = is_raw ? now + time_to_fetch : never;
  return static_cast<LinkSession*>(session);
}

}  // namespace tightwire
