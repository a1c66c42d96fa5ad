#pragma once

#include "codec/transcode/sheets.hpp"

namespace tightwire {

/// Takes a datagram apart into `sheets`, with its texts in `frame`, by its framing and its schema.
/// False if it does not fit them or is past a limit.
[[nodiscard]] bool scan_datagram(const Plan& plan, const Node& root, Bytes datagram, Sheets& sheets,
                                 Frame& frame);

}  // namespace tightwire
