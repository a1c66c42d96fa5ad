#pragma once

#include "codec/compile/profile/setting.hpp"

namespace tightwire {

/// The layouts of the transport that a profile names. `datagram` is the outermost, and `payload`
/// stands for the profile's own framing or message.
[[nodiscard]] Setting transport_layouts(const Setting& name);

}  // namespace tightwire
