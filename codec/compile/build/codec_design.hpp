#pragma once

// Turns a rule's numbers into a codec's parameters. A rule that cannot hold throws an `InputError`.

#include "codec/compile/build/node_builder.hpp"
#include "codec/compile/profile/rule.hpp"

namespace tightwire {

/// A codec without its columns, and the lanes that its codes need.
struct CodecDesign {
  struct Code {
    std::string suffix;
    std::optional<NodeBuilder::Range> range{};
    Cell period = 0;
  };

  pb::Codec codec;
  std::vector<Code> codes;
  bool is_lossy = false;
  bool may_grow = false;  ///< The restored field can be longer than the one sent.
};

[[nodiscard]] CodecDesign blank_design(pb::Codec::Kind kind, ValueType type, unsigned values = 1);

/// For any rule on single numbers.
[[nodiscard]] CodecDesign design_number(const Rule& rule, ValueType type);

/// One digit of a `cell` rule: a code from `range->low` up, of which there are `size`.
[[nodiscard]] CodecDesign design_cell_axis(const Rule& rule, ValueType type, std::size_t axis,
                                           Cell size);

[[nodiscard]] CodecDesign design_grid(double step);

[[nodiscard]] CodecDesign design_quaternion(const Rule& rule, ValueType type);

/// The bits of a value that a profile spells out, as the field would hold them.
[[nodiscard]] std::uint64_t read_value(const Setting& setting, ValueType type);

void add_constant(pb::Codec& codec, ValueType type, std::uint64_t bits);

}  // namespace tightwire
