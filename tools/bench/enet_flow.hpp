#pragma once

#include "tools/bench/workload.hpp"

namespace tightwire {

/// The datagrams in which the real ENet, on loopback and on the flow's own clock, sends each of a
/// flow's datagrams as an unreliable packet. They include the pings that ride along, but not the
/// small datagrams that carry only ENet's own commands.
[[nodiscard]] Flow sent_over_enet(const Flow& flow);

}  // namespace tightwire
