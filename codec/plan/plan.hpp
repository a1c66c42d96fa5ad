#pragma once

// A plan as the packet path reads it. `plan.proto` describes each member.

#include <algorithm>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>

#include "codec/bits/entropy.hpp"
#include "codec/plan/limits.hpp"
#include "codec/quantize/field_codec.hpp"

namespace tightwire {

enum class Direction : std::uint8_t { to_server, to_client };

inline constexpr std::array both_directions{Direction::to_server, Direction::to_client};

[[nodiscard]] constexpr std::string_view name_of(Direction direction) noexcept {
  return direction == Direction::to_server ? "to_server" : "to_client";
}

[[nodiscard]] constexpr Direction opposite(Direction direction) noexcept {
  return direction == Direction::to_server ? Direction::to_client : Direction::to_server;
}

/// Stands for a column, lane or part that is not there.
inline constexpr std::uint32_t none = ~std::uint32_t{0};

struct Flag {
  std::uint32_t column = 0;
  Cell mask = 0;
  Cell match = 0;

  /// As a child's `rows`: how many belong to a parent that has `cell` in `column`.
  [[nodiscard]] Cell rows_for(Cell cell) const noexcept {
    if (mask == 0) return cell;
    return (cell & mask) == match ? 1 : 0;
  }
};

/// What the column kernels read of a lane.
struct LaneModel {
  std::uint32_t lane = 0;
  Flag gate;
  std::uint32_t sibling = none;
  std::uint32_t near = none;
  std::uint32_t far = none;
  std::uint32_t width = none;
  Cell low = 0;
  Cell first_context = 0;
  Cell own_weight = 0, near_weight = 0, far_weight = 0, near_past_weight = 0, bias = 0;
  bool from_zero = false;
  bool recall = false;
  bool is_text = false;
  std::uint32_t constant_count = 0;
  // NOLINTBEGIN(*-avoid-c-arrays): kernels may not call std::array's members (see pack.hpp).
  Cell constants[max_constants]{};
  double trend[4]{};  ///< The last is padding.
  // NOLINTEND(*-avoid-c-arrays)
  double sibling_change = 0, sibling_trend = 0, sibling_rate = 0;
};

struct Lane {
  /// The name of the field that it holds all or a part of.
  [[nodiscard]] std::string field_name() const { return name.substr(0, name.find(':')); }

  std::uint32_t text_column = none;
  Cell period = 0;
  bool is_structure = false;
  bool is_real = false;
  LaneModel model;
  std::vector<std::string> dictionary;
  std::string name;
};

struct OptionalPart {
  Flag present;
  std::uint32_t part = 0;
  std::uint64_t default_bits = 0;
};

/// A field codec and the columns that it maps.
struct BoundCodec {
  std::uint32_t value_column = 0;
  std::uint32_t code_column = 0;
  std::uint32_t text_column = 0;
  Flag gate;
  FieldCodec codec;
  std::vector<OptionalPart> optional_parts;
  double max_error = 0;
  std::string name;
};

struct Child {
  std::uint32_t node = 0;
  Flag rows;
  bool is_stream = false;
  std::vector<std::uint32_t> key_lanes;
  std::string name;
};

struct Case {
  std::uint64_t number = 0;
  std::string type_name;
  std::uint32_t child = 0;
};

enum class FieldKind : std::uint8_t {
  uint32,
  int32,
  sint32,
  uint64,
  sint64,
  fixed32,
  fixed64,
  text,
  inlined,
  message,
  repeated,
  packed,
  embedded,
  end,  ///< Follows the last field of each message.
};

/// Whether a value takes two columns.
[[nodiscard]] constexpr bool is_wide(FieldKind kind) noexcept {
  return kind == FieldKind::uint64 || kind == FieldKind::sint64 || kind == FieldKind::fixed64;
}

/// The fields of one message are adjacent, in the order of their tags.
struct Field {
  std::uint32_t tag = none;
  FieldKind kind = FieldKind::end;
  bool is_joint = false;
  std::uint8_t tag_size = 0;
  std::uint32_t float_tag = none;  ///< The tag, if it is one byte and that of a `fixed32`.
  std::uint32_t column = 0;
  Flag present;
  std::uint64_t tag_bytes = 0;
  Cell low = 0;
  Cell span = 0;
  std::uint32_t text_column = 0;
  std::uint32_t child = 0;
  std::uint32_t nested = 0;     ///< An inlined message's first field, or an index of `embeddings`.
  std::uint32_t following = 0;  ///< The distance to the `end`.
  std::uint32_t position = 0;   ///< Of an exception that goes before this field.
};

struct Embedding {
  std::uint32_t selector_tag = 0;
  bool whole_name = false;
  std::vector<Case> cases;
};

enum class PartKind : std::uint8_t { number, bytes, body, repeat, choice, pad, align };

struct Part {
  struct Bits {
    std::uint64_t mask = 0;
    std::uint32_t column = 0;
  };

  PartKind kind = PartKind::number;
  std::uint32_t size = 0;
  bool big_endian = false;
  bool counted = false;
  bool length_from_start = false;
  bool open_ended = false;
  std::uint32_t column = 0;
  std::uint32_t text_column = 0;
  std::uint32_t child = 0;
  std::uint32_t length_part = none;
  std::uint32_t length_bits = 0;
  std::uint32_t fixed_size = none;
  std::uint32_t reserve = 0;
  std::vector<Bits> bits;
  std::vector<Case> cases;  ///< By number.

  [[nodiscard]] std::uint32_t child_for(Cell selector) const noexcept {
    constexpr std::size_t few = 16;
    auto found = cases.begin();
    if (cases.size() > few) found = std::ranges::lower_bound(cases, selector, {}, &Case::number);
    while (found != cases.end() && found->number < selector) ++found;
    return found != cases.end() && found->number == selector ? found->child : child;
  }

  /// The zeros that a `pad` or `align` part has when its record has `used` bytes so far.
  [[nodiscard]] std::size_t padding_after(std::size_t used) const noexcept {
    if (kind == PartKind::align) return (size - used % size) % size;
    return used < size ? size - used : 0;
  }
  [[nodiscard]] bool is_overrun_by(std::size_t used) const noexcept {
    return kind == PartKind::pad && used > size;
  }
};

enum class NodeKind : std::uint8_t { message, element, opaque, layout };

struct Node {
  NodeKind kind = NodeKind::message;
  bool clock_is_float = false;
  std::uint32_t index = 0;
  std::uint32_t lane_count = 0;
  std::uint32_t kept_columns = 0;  ///< Lanes and text columns: what a frame holds.
  std::uint32_t columns = 0;
  std::uint32_t row_cost = 0;      ///< What a row counts toward `max_cells`.
  std::uint32_t first_escape = 0;  ///< The exception position of the first codec.
  std::uint32_t clock = none;
  Cell first_context = 0;
  std::vector<Field> fields;
  std::vector<Lane> lanes;
  std::vector<std::uint32_t> order;
  std::vector<LaneModel> schedule;      ///< The lanes' models, in that order.
  std::vector<std::uint32_t> run_ends;  ///< Cuts it around each text, and after the clock.
  std::vector<std::uint32_t> periodic_lanes;
  std::vector<BoundCodec> codecs;
  std::vector<PlacedCodec> quick_codecs;    ///< Those that stand alone and can run in one call.
  std::vector<std::uint32_t> other_codecs;  ///< The indexes of the rest.
  std::vector<Child> children;
  std::vector<Flag> child_rows;  ///< Their `rows` again, close together.
  std::vector<Part> parts;
  std::vector<Embedding> embeddings;
  std::vector<std::uint32_t> stream_lanes;
  std::string name;
};

struct DirectionPlan {
  std::uint32_t root = 0;
  std::size_t baseline_bytes = 0;
  bool may_grow = false;
};

class PlanError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Immutable, so threads and links share one.
struct Plan {
  Plan() = default;
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  static constexpr std::uint32_t magic = 0x4C505754;

  /// Throws `PlanError` unless the file is whole and safe to run on any input.
  [[nodiscard]] static std::shared_ptr<const Plan> load(Bytes file);
  [[nodiscard]] static std::uint64_t id_of(Bytes body) noexcept;

  /// Null for a direction that travels as opaque bytes.
  [[nodiscard]] const DirectionPlan* model_of(Direction direction) const noexcept {
    const std::optional<DirectionPlan>& model = directions[static_cast<std::size_t>(direction)];
    return model ? &*model : nullptr;
  }
  [[nodiscard]] EntropyModel entropy() const noexcept { return {tables.data(), table_of.data()}; }

  std::uint64_t id = 0;  ///< Never zero, which stands for no plan.
  std::vector<Node> nodes;
  std::vector<EntropyTable> tables;
  std::vector<std::uint8_t> table_of;
  std::array<std::optional<DirectionPlan>, 2> directions;
  std::uint32_t exception_node = 0;
  std::uint16_t server_port = 0;
  std::vector<std::uint64_t> trained_on;
  ByteBuffer file;
};

using PlanList = std::vector<std::shared_ptr<const Plan>>;

}  // namespace tightwire
