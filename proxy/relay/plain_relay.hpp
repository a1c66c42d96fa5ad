#pragma once

#include "proxy/relay/relay.hpp"

namespace tightwire {

/// An ordinary UDP relay, for clients that have no Tightwire.
class PlainRelay final : public Relay {
 public:
  using Relay::Relay;

  void from_client(const Peer& peer, std::span<const Bytes> datagrams, Time now) override;
};

}  // namespace tightwire
