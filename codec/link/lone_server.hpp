#pragma once

#include "codec/link/server_link.hpp"

namespace tightwire {

/// The server's end for one client at one address: what simulations and conformance sessions drive.
class LoneServer {
 public:
  LoneServer(const Key& key, PlanList plans, PacketSizes sizes)
      : acceptor_(key, std::move(plans)), sizes_(sizes) {}

  /// Datagrams are dropped until a client has opened a link.
  void send(std::span<const Bytes> datagrams, Io& io) {
    if (link_) link_->send(datagrams, io);
  }

  Verdict receive(Bytes packet, Io& io) {
    auto [verdict, opening] = acceptor_.receive(packet, {}, link_ ? &*link_ : nullptr, io);
    if (!opening) return verdict;
    if (link_ && link_->open().token == opening->open.token) {
      link_->reopen(std::move(*opening));
      return link_->receive(packet, io);
    }
    return link_.emplace(std::move(*opening), sizes_).receive(packet, io);
  }

  void poll(Io& io) {
    if (link_) link_->poll(io);
  }
  [[nodiscard]] Time deadline() const noexcept { return link_ ? link_->deadline() : never; }
  [[nodiscard]] const std::optional<ServerLink>& link() const noexcept { return link_; }

 private:
  Acceptor acceptor_;
  PacketSizes sizes_;
  std::optional<ServerLink> link_;
};

}  // namespace tightwire
