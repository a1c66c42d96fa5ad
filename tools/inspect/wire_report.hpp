#pragma once

#include <ostream>

#include "codec/plan/plan.hpp"

namespace tightwire {

/// Streams a capture of the compact wire as text: each packet, and each field of its datagrams with
/// the bits that it took. Throws an `InputError` if the capture has no link's handshake.
void report_wire(const std::shared_ptr<const Plan>& plan, const std::string& capture,
                 std::ostream& out);

}  // namespace tightwire
