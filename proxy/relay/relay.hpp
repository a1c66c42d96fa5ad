#pragma once

#include <map>
#include <unordered_map>

#include "proxy/relay/admission.hpp"
#include "proxy/relay/network.hpp"

namespace tightwire {

/// What a worker lends its relays.
struct RelayContext {
  Network& network;
  Admission& admission;
  Workspace& work;
  Counters& counters;
};

/// One client of a listener.
class Session {
 public:
  virtual ~Session() = default;

  virtual void from_upstream(std::span<const Bytes> datagrams, Time now) = 0;
  virtual void poll(Time /*now*/) {}
  [[nodiscard]] virtual Time deadline() const noexcept { return never; }

  /// A new upstream to take the place of its own, or null.
  [[nodiscard]] virtual std::shared_ptr<Upstream> better_upstream(Time /*now*/) { return nullptr; }

  /// Books the memory that it holds. Returns its share if that has grown.
  [[nodiscard]] virtual const MemoryShare* book_memory() noexcept { return nullptr; }

  /// It is about to end for holding too much memory, and not for being idle.
  virtual void on_evicted(Time /*now*/) {}

  /// Whether its player has moved to another worker.
  [[nodiscard]] bool is_superseded() const noexcept {
    return upstream->owner.load(std::memory_order_relaxed) != this;
  }

  Peer peer;
  bool has_peer = false;  ///< False once another player has its address.
  Time last_active{};
  Admission::Place place;
  std::shared_ptr<Upstream> upstream;

 private:
  friend class Relay;

  Time wake_at_{};
  std::unique_ptr<Subscription> subscription_;
};

/// The sessions of one listener on one worker. It owns no socket or clock.
class Relay {
 public:
  Relay(const RelayContext& context, const Key& hash_key);
  Relay(const Relay&) = delete;
  Relay& operator=(const Relay&) = delete;
  virtual ~Relay();

  /// Must come before any traffic. Sessions that are open keep their plans.
  virtual void configure(std::shared_ptr<const Settings> settings, const Route& route, Time now);

  /// Takes what one client has sent, in order.
  virtual void from_client(const Peer& peer, std::span<const Bytes> datagrams, Time now) = 0;

  /// Calls `receive` for the datagrams, unless the session has ended.
  void from_upstream(Session& session, Time now, auto receive) {
    if (session.is_superseded()) {
      remove(session);
      return;
    }
    session.from_upstream(receive(), now);
    attend(session, now);
  }

  [[nodiscard]] Session* find(const Upstream& upstream) const;

  /// Does what is due, and ends idle sessions.
  void poll(Time now);
  [[nodiscard]] Time deadline() const noexcept {
    return sessions_.empty() ? never : sessions_.begin()->first.first;
  }

 protected:
  [[nodiscard]] Session* find(const Peer& peer);

  /// Gives a new session a place and an upstream, unless it has them. Null if it is refused.
  Session* add(std::unique_ptr<Session> session, const Peer& peer, const Key& player, Time now);
  void set_peer(Session& session, const Peer& peer);
  void remove(Session& session);

  /// Sends what is due and books the next visit. Must follow each call on a session's link, and
  /// ends a session that holds too much memory.
  void attend(Session& session, Time now);

  void for_each_session(auto visit) {
    std::vector<Session*> all;
    all.reserve(sessions_.size());
    for (const auto& entry : sessions_) all.push_back(entry.second.get());
    for (Session* session : all) visit(*session);
  }

  void count_drop(Drop reason, const Peer& peer);
  void count(Verdict verdict, const Peer& peer) {
    if (verdict != Verdict::accepted) count_drop(static_cast<Drop>(verdict), peer);
  }

  /// For a client that proves nothing but its address.
  [[nodiscard]] static Key player_at(const Peer& peer) noexcept {
    return {siphash({}, 0, peer.bytes()), 0};
  }

  [[nodiscard]] const RelayContext& context() const noexcept { return context_; }
  [[nodiscard]] const Settings& settings() const noexcept { return *settings_; }

 private:
  /// Keyed, so that no client can pick addresses that collide.
  struct PeerHash {
    std::size_t operator()(const Peer& peer) const { return siphash(key, 0, peer.bytes()); }
    Key key;
  };

  /// Subscribes a session to its upstream, or to a new one. False if there is no socket to be had.
  [[nodiscard]] bool attach(Session& session, std::shared_ptr<Upstream> upstream, const Peer& peer,
                            const Key& player);
  void schedule(Session& session, Time wake_at);

  RelayContext context_;
  std::shared_ptr<const Settings> settings_;
  std::map<std::pair<Time, const Session*>, std::unique_ptr<Session>>
      sessions_;  ///< By next visit.
  std::unordered_map<Peer, Session*, PeerHash> by_peer_;
  std::unordered_map<const Upstream*, Session*> by_upstream_;
};

}  // namespace tightwire
