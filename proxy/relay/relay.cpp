#include "proxy/relay/relay.hpp"

#include "proxy/relay/log.hpp"

namespace tightwire {
namespace {

/// A busy session soon needs a visit again, and booking that now spares a second booking.
constexpr Time busy_interval = std::chrono::milliseconds(100);

}  // namespace

Relay::Relay(const RelayContext& context, const Key& hash_key)
    : context_(context), by_peer_(0, PeerHash{hash_key}) {}

Relay::~Relay() { context_.counters.sessions -= sessions_.size(); }

void Relay::configure(std::shared_ptr<const Settings> settings, const Route& /*route*/, Time now) {
  const bool is_sooner = settings_ && settings->idle_timeout < settings_->idle_timeout;
  settings_ = std::move(settings);
  if (is_sooner) for_each_session([&](Session& session) { schedule(session, now); });
}

Session* Relay::find(const Peer& peer) {
  const auto found = by_peer_.find(peer);
  if (found == by_peer_.end()) return nullptr;
  if (!found->second->is_superseded()) return found->second;
  remove(*found->second);
  return nullptr;
}

Session* Relay::find(const Upstream& upstream) const {
  const auto found = by_upstream_.find(&upstream);
  return found != by_upstream_.end() ? found->second : nullptr;
}

Session* Relay::add(std::unique_ptr<Session> session, const Peer& peer, const Key& player,
                    Time now) {
  if (!session->place) {
    auto admitted = context_.admission.admit(peer.remote, *settings_, now);
    if (const Drop* refusal = std::get_if<Drop>(&admitted)) {
      count_drop(*refusal, peer);
      return nullptr;
    }
    ++context_.counters.sessions_opened;
    session->place = std::get<Admission::Place>(std::move(admitted));
  }
  if (!attach(*session, session->upstream, peer, player)) return nullptr;
  Session& added = *session;
  added.last_active = now;
  added.wake_at_ = now + settings_->idle_timeout;
  sessions_.emplace(std::pair(added.wake_at_, &added), std::move(session));
  set_peer(added, peer);
  ++context_.counters.sessions;
  return &added;
}

bool Relay::attach(Session& session, std::shared_ptr<Upstream> upstream, const Peer& peer,
                   const Key& player) try {
  if (!upstream) upstream = context_.network.open_upstream(peer, player);
  session.subscription_ = context_.network.subscribe(*upstream, session);
  by_upstream_.erase(session.upstream.get());
  by_upstream_[upstream.get()] = &session;
  upstream->owner = &session;
  session.upstream = std::move(upstream);
  return true;
} catch (const std::system_error& error) {
  static RareWarning warn;
  warn([&] {
    return fmt::format("refused {}: cannot open a socket to the upstream: {}", peer.remote.text(),
                       error.code().message());
  });
  ++context_.counters.dropped(Drop::no_socket);
  return false;
}

void Relay::set_peer(Session& session, const Peer& peer) {
  if (session.has_peer) by_peer_.erase(session.peer);
  Session*& holder = by_peer_[peer];
  if (holder != nullptr) holder->has_peer = false;
  holder = &session;
  session.peer = peer;
  session.has_peer = true;
}

void Relay::remove(Session& session) {
  if (session.has_peer) by_peer_.erase(session.peer);
  by_upstream_.erase(session.upstream.get());
  --context_.counters.sessions;
  sessions_.erase({session.wake_at_, &session});
}

void Relay::schedule(Session& session, Time wake_at) {
  auto node = sessions_.extract({session.wake_at_, &session});
  node.key().first = session.wake_at_ = wake_at;
  sessions_.insert(std::move(node));
}

void Relay::attend(Session& session, Time now) {
  const MemoryShare* const grown = session.book_memory();
  if (grown != nullptr && context_.admission.is_over_budget(*grown, *settings_)) {
    count_drop(Drop::memory_limit, session.peer);
    session.on_evicted(now);
    remove(session);
    return;
  }
  Time deadline = session.deadline();
  if (deadline <= now) {
    session.poll(now);
    deadline = session.deadline();
  }
  if (deadline < session.wake_at_) schedule(session, deadline);
}

void Relay::poll(Time now) {
  while (deadline() <= now) {
    Session& session = *sessions_.begin()->second;
    if (session.is_superseded() || session.last_active + settings_->idle_timeout <= now) {
      remove(session);
      continue;
    }
    if (std::shared_ptr<Upstream> better = session.better_upstream(now))
      (void)attach(session, std::move(better), session.peer, {});
    session.poll(now);
    const bool is_busy = now - session.last_active < busy_interval;
    const Time visit =
        std::min(session.deadline(),
                 is_busy ? now + busy_interval : session.last_active + settings_->idle_timeout);
    schedule(session, std::max(visit, now + Time(1)));
  }
}

void Relay::count_drop(Drop reason, const Peer& peer) {
  ++context_.counters.dropped(reason);
  if (reason == Drop::duplicate || reason == Drop::late) return;  // Any network has these.
  static std::array<RareWarning, drop_names.size()> warnings;
  const auto index = static_cast<std::size_t>(reason);
  warnings[index]([&] {
    const bool is_foreign = reason == Drop::malformed || reason == Drop::unknown_link;
    return fmt::format(
        "dropped a packet of {}: {}{}", peer.remote.text(), drop_names[index],
        is_foreign ? "; if it is the game's own, it needs tightwire connect or --plain-listen"
                   : "");
  });
}

}  // namespace tightwire
