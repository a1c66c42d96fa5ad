#pragma once

#include "codec/compile/build/codec_design.hpp"
#include "codec/compile/profile/rule_scope.hpp"

namespace tightwire {

/// What a node's codecs can do to a datagram.
struct Effects {
  const Rule* lossy_rule = nullptr;
  bool may_grow = false;
};

/// Gives numbers and texts their columns and codecs within one node.
class ValueCompiler {
 public:
  /// One number of a joint rule.
  struct Part {
    const FieldType* type;
    pb::Field* field;  ///< Its presence is already set.
  };

  ValueCompiler(NodeBuilder& builder, const Draft::Grids& grids, Effects& effects) noexcept
      : builder_(builder), grids_(grids), effects_(effects) {}

  /// Fills in all of `field` but its tag and presence. It has a value where `gate` is open.
  void compile(const FieldType& type, const std::string& name, const Ruling& rules, Flag gate,
               pb::Field& field);

  /// The same for numbers that a rule takes together, in the order of its parts.
  void compile_joint(const Rule& rule, const std::string& name, std::span<const Part> parts,
                     Flag gate);

 private:
  void compile_text(const std::string& name, const Ruling& rules, bool is_element, Flag gate,
                    pb::Field& field);
  [[nodiscard]] std::uint32_t add_plain_lanes(const FieldType& type, const std::string& name,
                                              const Flag& gate, pb::Field& field);
  void code_number(const FieldType& type, const std::string& name, const Rule* rule,
                   std::uint32_t slot, const Flag& gate, pb::Field& field);
  [[nodiscard]] Flag add_common(pb::Codec codec, const std::string& name, std::uint32_t column,
                                const Flag& gate);
  void add_quaternion(const Rule& rule, const std::string& name, std::span<const Part> parts,
                      std::uint32_t slot, const Flag& gate);
  void add_cell(const Rule& rule, const std::string& name, std::span<const Part> parts,
                const Flag& gate);

  /// Adds lanes for the codes, unless `code_slot` is to hold them.
  void add_codec(CodecDesign design, const Rule* rule, const std::string& name, std::uint32_t slot,
                 const Flag& gate, std::uint32_t code_slot = none);

  NodeBuilder& builder_;
  const Draft::Grids& grids_;
  Effects& effects_;
};

/// The greatest count or length that a rule allows, if it says.
[[nodiscard]] std::optional<Cell> max_length_of(const Ruling& rules);

}  // namespace tightwire
