#pragma once

#include "proxy/relay/relay.hpp"

namespace tightwire {

/// The player's side: each game client gets a link to `serve`.
class ConnectRelay final : public Relay {
 public:
  using Relay::Relay;

  void configure(std::shared_ptr<const Settings> settings, const Route& route, Time now) override;
  void from_client(const Peer& peer, std::span<const Bytes> datagrams, Time now) override;

 private:
  PlanList plans_;
};

}  // namespace tightwire
