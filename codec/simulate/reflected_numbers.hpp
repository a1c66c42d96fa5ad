#pragma once

// A libprotobuf message's numbers, whatever their types.

#include <google/protobuf/message.h>

#include "codec/compile/profile/schema.hpp"
#include "codec/simulate/error_log.hpp"

namespace tightwire {

using Element = std::pair<const FieldType*, int>;  ///< A field, and an element's index or -1.

[[nodiscard]] Number number_of(const google::protobuf::Message& message, Element part);

void copy_number(const google::protobuf::Message& from, google::protobuf::Message& to,
                 Element part);

}  // namespace tightwire
