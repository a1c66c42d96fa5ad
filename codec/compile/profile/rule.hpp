#pragma once

#include <map>

#include "codec/compile/profile/schema.hpp"
#include "codec/compile/profile/setting.hpp"

namespace tightwire {

/// What a rule asks for. `range` is `fixed` or `integer`, whichever the field's type calls for.
enum class Coding : std::uint8_t {
  unstated,
  exact,
  integer,
  fixed,
  constant,
  color,
  angle,
  half,
  custom_float,
  pair,
  cell,
  quaternion,
  quaternion_drop_w,
  quaternion_euler,
  quaternion_axis,
  range,
  relative,
};

[[nodiscard]] constexpr bool is_quaternion(Coding coding) noexcept {
  return coding >= Coding::quaternion && coding <= Coding::quaternion_axis;
}

struct Rule;

/// The rules for one message's fields.
struct FieldRules {
  std::map<const FieldType*, std::unique_ptr<Rule>> fields;
  std::vector<std::unique_ptr<Rule>> groups;  ///< Each over some sibling fields.
};

/// One line of a profile, checked against the field that it is for. Its numbers are checked when
/// its codec is built.
struct Rule {
  explicit Rule(Setting setting) : setting(std::move(setting)) {}

  /// Whether it takes several numbers together, and not each by itself.
  [[nodiscard]] bool is_joint() const noexcept { return !parts.empty(); }
  [[nodiscard]] bool has_part(const FieldType& field) const;

  /// The coding whose fields it reaches beneath a message. A lone `common` is for floats.
  [[nodiscard]] Coding reach() const noexcept {
    return coding == Coding::unstated ? Coding::range : coding;
  }

  Setting setting;  ///< Without the rules for inner fields.
  Coding coding = Coding::unstated;
  std::vector<std::string> parts;  ///< Fields, or names for the elements of a repeated field.
  FieldRules beneath;              ///< For the fields of a message-typed field.
};

/// Reads a `[fields."NAME"]` table.
[[nodiscard]] FieldRules read_field_rules(const Setting& table, const MessageType& message);

[[nodiscard]] bool is_real(const FieldType& field) noexcept;
[[nodiscard]] bool is_integer(const FieldType& field) noexcept;
[[nodiscard]] bool is_text(const FieldType& field) noexcept;

/// The field that a rule on `field` is about: itself, or a map's value.
[[nodiscard]] const FieldType& subject_of(const FieldType& field) noexcept;

/// Whether a coding that is set on a message reaches this field beneath it.
[[nodiscard]] bool reaches(Coding coding, const FieldType& field) noexcept;

/// Whether one stated coding reaches every field that another does.
[[nodiscard]] constexpr bool reaches_all_of(Coding outer, Coding inner) noexcept {
  return outer == Coding::exact ||
         (inner != Coding::exact && (outer == Coding::integer) == (inner == Coding::integer));
}

}  // namespace tightwire
