#pragma once

#include "codec/compile/build/draft.hpp"

namespace tightwire {

void set_flag(pb::Flag& to, const Flag& flag);

/// Hands out one node's columns. Slots and text columns have provisional numbers until `finish`.
class NodeBuilder {
 public:
  /// The codes that a lane can hold, when they are known.
  struct Range {
    Cell low;
    unsigned width;
  };

  struct Text {
    std::uint32_t lane, column;
  };

  NodeBuilder(Draft& draft, std::uint32_t index) : draft_(draft), index_(index) {}

  /// Adds an empty node to a draft.
  [[nodiscard]] static std::uint32_t reserve(Draft& draft, const std::string& name,
                                             pb::Node::Kind kind);

  [[nodiscard]] pb::Node& node() const {
    return *draft_.plan.mutable_nodes(static_cast<int>(index_));
  }
  [[nodiscard]] pb::Lane& lane(std::uint32_t lane) const {
    return *node().mutable_lanes(static_cast<int>(lane));
  }
  [[nodiscard]] LaneFacts& facts(std::uint32_t lane) const { return draft_.facts[index_][lane]; }
  [[nodiscard]] std::uint32_t lane_count() const {
    return static_cast<std::uint32_t>(node().lanes_size());
  }

  /// Lanes that are added in a row are adjacent, and so are slots.
  std::uint32_t add_lane(const std::string& name, LaneFacts::Content content, const Flag& gate,
                         std::optional<Range> range = {});
  [[nodiscard]] std::uint32_t add_slots(unsigned count);
  [[nodiscard]] Text add_text(const std::string& name, const Flag& gate,
                              std::optional<Range> length);

  /// One more bit of a lane of such bits.
  [[nodiscard]] Flag add_presence();

  std::uint32_t add_child(const std::string& name, std::uint32_t node, const Flag& rows,
                          bool is_stream = false);

  /// Gives every column its final number.
  void finish();

 private:
  [[nodiscard]] std::uint32_t final_number(std::uint32_t column) const;
  void finish_fields(google::protobuf::RepeatedPtrField<pb::Field>& fields) const;

  Draft& draft_;
  std::uint32_t index_;
  std::uint32_t presence_lane_ = none;
};

/// The width of a lane that holds 0 to `greatest`.
[[nodiscard]] inline unsigned width_for_codes(std::uint64_t greatest) noexcept {
  return static_cast<unsigned>(std::bit_width(greatest));
}

}  // namespace tightwire
