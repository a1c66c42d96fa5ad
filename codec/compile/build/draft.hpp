#pragma once

#include <map>
#include <optional>

#include "codec/compile/profile/input_error.hpp"
#include "codec/plan/plan.hpp"
#include "codec/plan/plan.pb.h"

namespace tightwire {

/// What the trainer may assume about a lane, and what it may keep of its captured values.
struct LaneFacts {
  enum class Content : std::uint8_t {
    structure,   ///< Presence, a count or a case.
    integer,     ///< The field's own value, of 32 bits at most.
    secret,      ///< A part or a code of an integer, or a text's length.
    float_bits,  ///< A lossless float.
    real,        ///< A code for a float or a double.
  };

  Content content = Content::structure;
  bool allows_dictionary = false;
  bool is_pinned = false;  ///< The profile says that it stays as it is.
};

/// A plan in the making, with what the plan itself does not record.
struct Draft {
  /// Lossless floats that lie on a grid: the step for each lane's name.
  using Grids = std::map<std::string, double>;

  pb::Plan plan;
  std::vector<std::vector<LaneFacts>> facts;  ///< By node and lane.

  /// Nodes that hold pieces of messages, which the profile says there are none of.
  std::vector<std::uint32_t> denied_fragment_nodes;
  std::optional<Location> whole_messages_claim;
};

/// The plan's file. The same plan always gives the same bytes.
[[nodiscard]] ByteBuffer seal(const pb::Plan& plan);

}  // namespace tightwire
