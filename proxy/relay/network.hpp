#pragma once

// All that the session logic needs of the world, so that it can run with no sockets.

#include <atomic>

#include "codec/bits/siphash.hpp"
#include "codec/link/io.hpp"
#include "proxy/net/address.hpp"

namespace tightwire {

class Session;

/// A player's own socket toward the upstream. It goes with the player from worker to worker.
class Upstream {
 public:
  virtual ~Upstream() = default;

  std::atomic<const Session*> owner = nullptr;
  ByteBuffer prefix;  ///< Goes in front of each datagram.
};

/// Stops listening to an upstream when destroyed.
class Subscription {
 public:
  virtual ~Subscription() = default;
};

class Network {
 public:
  virtual ~Network() = default;

  /// `player` is the same for one player across restarts. Throws `std::system_error`.
  [[nodiscard]] virtual std::shared_ptr<Upstream> open_upstream(const Peer& peer,
                                                                const Key& player) = 0;

  /// Has what arrives given to `Relay::from_upstream`. Throws `std::system_error`.
  [[nodiscard]] virtual std::unique_ptr<Subscription> subscribe(Upstream& upstream,
                                                                Session& session) = 0;

  /// A new socket, if this machine's address has changed, and otherwise null. It goes to the same
  /// address as the old one, unless the upstream has moved and `may_follow`, or there is no route.
  [[nodiscard]] virtual std::shared_ptr<Upstream> replacement_for(const Upstream& upstream,
                                                                  bool may_follow) = 0;

  virtual void send_to_client(const Peer& peer, Bytes bytes) = 0;
  virtual void send_upstream(Upstream& upstream, Bytes bytes) = 0;

  /// A plan that a link has fetched from the upstream.
  virtual void share_plan(const std::shared_ptr<const Plan>& plan) = 0;
  virtual void fill_random(std::span<std::uint8_t> bytes) = 0;
};

}  // namespace tightwire
