#pragma once

// A libprotobuf message's numbers, whatever their types.

#include <google/protobuf/message.h>

#include "codec/compile/profile/schema.hpp"
#include "codec/simulate/error_log.hpp"

namespace tightwire {

using Element = std::pair<const FieldType*, int>;  ///< A field, and an element's index or -1.

[[nodiscard]] Number number_of(const google::protobuf::Message& message, Element part);

/// Takes what `number_of` gives as `bits`, of which a narrow type keeps the low ones.
void set_bits(google::protobuf::Message& message, Element part, std::uint64_t bits);

}  // namespace tightwire
