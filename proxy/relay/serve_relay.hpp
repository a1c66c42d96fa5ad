#pragma once

#include <deque>

#include "codec/link/server_link.hpp"
#include "proxy/relay/relay.hpp"

namespace tightwire {

/// The players of one listener, on all workers, by the token in their openings. It lets a player
/// whose address changes keep its upstream socket, and is not on the packet path.
struct Roster {
  struct Entry {
    Cookie cookie;  ///< Of its newest opening.
    const Relay* relay;
    Session* session;
  };

  /// Recursive, since a session takes itself off the roster when it is destroyed.
  std::recursive_mutex mutex;
  std::map<Key, Entry> players;

  /// The newest cookies of links that ended while those still held. Such an opening, sent again,
  /// would deliver its datagrams again.
  std::map<Key, Cookie> evicted;
  std::deque<std::pair<Time, Key>> evictions;  ///< Oldest first.

  void forget_evictions_before(Time moment);
};

/// The server's side: each link that opens gets a socket to the game server.
class ServeRelay final : public Relay {
 public:
  /// All workers of a listener share `cookie_key` and `roster`.
  ServeRelay(const RelayContext& context, const Key& hash_key, const Key& cookie_key,
             Roster& roster)
      : Relay(context, hash_key), cookie_key_(cookie_key), roster_(roster) {}

  void configure(std::shared_ptr<const Settings> settings, const Route& route, Time now) override;
  void from_client(const Peer& peer, std::span<const Bytes> packets, Time now) override;

 private:
  class LinkSession;
  class Replies;

  /// The session that an opening starts or moves. Null if it is refused or out of date.
  LinkSession* admit(Opening opening, const Peer& peer, Time now);

  Key cookie_key_;
  Roster& roster_;
  Acceptor acceptor_{{}, {}};
  /// Apart, so that junk holds up no handshake, and newcomers no player.
  RateLimit resets_, welcomes_, answers_to_players_;
};

}  // namespace tightwire
