#include "codec/transcode/message_scanner.hpp"

#include <algorithm>

#include "codec/bits/varint.hpp"

namespace tightwire {
namespace {

using Input = const std::uint8_t*;

enum WireType : std::uint8_t { varint, fixed64, delimited, start_group, end_group, fixed32 };

/// The start of a delimited field's content, which `value` bytes follow. Null if it is cut short.
[[gnu::always_inline]] inline Varint read_length(Input at, Input end) noexcept {
  const Varint length = read_varint(at, end);
  const bool fits =
      length.next != nullptr && length.value <= static_cast<std::size_t>(end - length.next);
  return {fits ? length.next : nullptr, fits ? length.value : 0, fits && length.canonical};
}

/// The end of a field whose tag ends at `at`, or null if it is malformed.
Input skip_field(std::uint64_t tag, Input at, Input end, std::size_t depth = 0) noexcept {
  if (tag < 8 || tag > none) return nullptr;
  switch (tag & 7) {
    case varint: return read_varint(at, end).next;
    case fixed64: return end - at >= 8 ? at + 8 : nullptr;
    case fixed32: return end - at >= 4 ? at + 4 : nullptr;
    case delimited: {
      const Varint length = read_length(at, end);
      return length.next + length.value;
    }
    case start_group:
      while (at != nullptr && depth < max_depth) {
        const Varint inner = read_varint(at, end);
        if (inner.value == tag + 1) return inner.next;
        at = skip_field(inner.value, inner.next, end, depth + 1);
      }
      return nullptr;
    default: return nullptr;
  }
}

/// The first field from `from` on whose tag is not below `tag`; the `end` at worst.
[[gnu::always_inline]] inline const Field* seek(const Field* from, std::uint32_t tag) noexcept {
  if (from->following > 16) {
    return std::ranges::lower_bound(from, from + from->following, tag, {}, &Field::tag);
  }
  while (from->tag < tag) ++from;
  return from;
}

}  // namespace

bool MessageScanner::scan(Sheet& sheet, Input at, Input end) {
  const Row row = sheets_.add_row(sheet);
  if (row.first == nullptr) return false;
  if (sheet.node->kind == NodeKind::message) {
    return scan_fields(sheet, row, sheet.node->fields.data(), at, end);
  }
  row[0] = static_cast<Cell>(end - at);
  row[sheet.node->lanes[0].text_column] = frame_.add_text({at, end});
  return true;
}

[[gnu::always_inline]] inline Input MessageScanner::scan_value(const Field& field, Row row,
                                                               Input at, Input end) {
  std::uint64_t value = 0;
  bool wide = false;
  if (field.kind == FieldKind::fixed32) {
    if (end - at < 4) return nullptr;
    value = load<Cell>(at);
    at += 4;
  } else if (field.kind == FieldKind::fixed64) {
    if (end - at < 8) return nullptr;
    value = load<std::uint64_t>(at);
    at += 8;
    wide = true;
  } else {
    const Varint read = read_varint(at, end);
    if (!read.canonical) return nullptr;
    at = read.next;
    const bool zigzagged = field.kind == FieldKind::sint32 || field.kind == FieldKind::sint64;
    value = zigzagged ? unzigzag(read.value) : read.value;
    wide = field.kind == FieldKind::uint64 || field.kind == FieldKind::sint64;
    const auto cell = static_cast<Cell>(value);
    const bool extends_sign = field.kind == FieldKind::int32 || field.kind == FieldKind::sint32;
    if (!wide &&
        (value != (extends_sign ? sign_extend(cell) : cell) || cell - field.low > field.span)) {
      return nullptr;
    }
    if (field.kind == FieldKind::text) {
      if (value > static_cast<std::size_t>(end - at)) return nullptr;
      row[field.text_column] = frame_.add_text({at, cell});
      at += cell;
    }
  }
  if (field.present.mask != 0) {
    row.set(field.present);
  } else if (value == 0 && field.tag != 0) {
    return nullptr;  // The writer would leave it out.
  }
  row[field.column] = static_cast<Cell>(value);
  if (wide) row[field.column + 1] = static_cast<Cell>(value >> 32);
  return at;
}

bool MessageScanner::scan_fields(Sheet& sheet, Row row, const Field* first, Input at, Input end) {
  Message message{sheet, row, first, at, end, 0};
  const Field* cursor = first;
  while (at != end) {
    // The usual case first: the very next field, and a float that is not zero.
    while (end - at >= 5 && *at == cursor->float_tag && load<Cell>(at + 1) != 0) {
      row[cursor->column] = load<Cell>(at + 1);
      if (cursor->present.mask != 0) row.set(cursor->present);
      at += 5;
      ++cursor;
    }
    if (at == end) break;
    const Varint tag = read_varint(at, end);
    const Field* field = cursor;
    if (field->tag != tag.value) field = seek(cursor, static_cast<std::uint32_t>(tag.value));
    Input next = nullptr;
    if (field->tag == tag.value && tag.canonical) [[likely]] {
      if (field->kind <= FieldKind::text) {
        next = scan_value(*field, row, tag.next, end);
      } else if (field->kind == FieldKind::repeated) {
        next = scan_repeated(*field, message, tag.next);
        if (next != nullptr) {
          at = next;
          cursor = field;
          continue;
        }
      } else if (field->kind == FieldKind::packed) {
        next = scan_packed(*field, message, tag.next);
      } else if (field->kind != FieldKind::end) {
        next = scan_nested(*field, message, tag.next);
      }
    }
    if (next != nullptr) [[likely]] {
      at = next;
      cursor = field + 1;
    } else {
      const Field* moved = cursor;
      at = failed_ ? nullptr : scan_exception(message, moved, at);
      if (at == nullptr) return false;
      cursor = moved;
    }
  }
  return true;
}

[[gnu::always_inline]] inline Input MessageScanner::scan_nested(const Field& field,
                                                                Message& message, Input at) {
  const Varint length = read_length(at, message.end);
  if (!length.canonical) return nullptr;
  const Input end = length.next + length.value;
  const Node& node = *message.sheet.node;
  if (field.kind == FieldKind::inlined) {
    message.row.set(field.present);
    return scan_fields(message.sheet, message.row, &node.fields[field.nested], length.next, end)
               ? end
               : fail();
  }

  std::uint32_t child = field.child;
  if (field.kind == FieldKind::embedded) {
    child = embedded_child(field, message);
    sheets_.has_embedded_message = true;
  }
  const Flag& flag = node.children[child].rows;
  if ((message.row[flag.column] & flag.mask) != 0) return nullptr;  // A second member of a oneof.
  message.row.set(flag);
  Sheet* const sheet = sheets_.child_for_scan(plan_, message.sheet, child);
  return sheet != nullptr && scan(*sheet, length.next, end) ? end : fail();
}

std::uint32_t MessageScanner::embedded_child(const Field& field, const Message& message) {
  const Embedding& embedding = message.sheet.node->embeddings[field.nested];
  std::uint64_t number = 0;
  std::string_view type_name;
  for (Input at = message.begin; at != message.end;) {
    const Varint tag = read_varint(at, message.end);
    at = skip_field(tag.value, tag.next, message.end);
    if (at == nullptr) return field.child;
    if (tag.value != embedding.selector_tag) continue;
    if ((tag.value & 7) == delimited) {
      type_name = as_text({read_varint(tag.next, at).next, at});
      if (!embedding.whole_name) type_name.remove_prefix(type_name.rfind('/') + 1);
    } else {
      number = (tag.value & 7) == varint
                   ? read_varint(tag.next, at).value
                   : load_little(tag.next, static_cast<std::size_t>(at - tag.next));
    }
  }
  for (const Case& each : embedding.cases) {
    if (each.number == number && each.type_name == type_name) return each.child;
  }
  return field.child;
}

Input MessageScanner::scan_element(Sheet& sheet, const Field* tagged, Input at, Input end) {
  const Row row = sheets_.add_row(sheet);
  if (row.first == nullptr) return fail();
  for (const Field* value = sheet.node->fields.data(); at != nullptr;) {
    at = scan_value(*value, row, at, end);
    if ((++value)->kind == FieldKind::end || at == nullptr) break;
    if (tagged == nullptr) continue;
    const Varint tag = read_varint(at, end);
    at = tag.canonical && tag.value == tagged->tag ? tag.next : nullptr;
  }
  if (at == nullptr) --sheet.rows;
  return at;
}

Input MessageScanner::scan_repeated(const Field& field, Message& message, Input at) {
  Cell& count = message.row[field.column];
  if (count == field.span) return nullptr;
  Sheet* const sheet = sheets_.child_for_scan(plan_, message.sheet, field.child);
  if (sheet == nullptr) return fail();
  std::vector<Exception>& exceptions = sheets_.exceptions;
  const std::size_t loose_end = exceptions.size();
  if (sheet->node->kind == NodeKind::element) {
    at = scan_element(*sheet, &field, at, message.end);
    if (at == nullptr) return nullptr;
  } else {
    const Varint length = read_length(at, message.end);
    if (!length.canonical) return nullptr;
    at = length.next + length.value;
    if (!scan(*sheet, length.next, at)) return fail();
  }
  // What came between two elements was put after the run, and belongs before this one.
  for (std::size_t i = message.first_loose_exception; count != 0 && i < loose_end; ++i) {
    exceptions[i].sheet = sheets_.index_of(*sheet);
    exceptions[i].row = sheet->rows - 1;
    exceptions[i].position = Exception::leading;
  }
  message.first_loose_exception = exceptions.size();
  ++count;
  return at;
}

Input MessageScanner::scan_packed(const Field& field, Message& message, Input at) {
  const Varint length = read_length(at, message.end);
  if (!length.canonical || length.value == 0) return nullptr;
  Sheet* const sheet = sheets_.child_for_scan(plan_, message.sheet, field.child);
  if (sheet == nullptr) return fail();
  const std::uint32_t rows_before = sheet->rows;
  const Input end = length.next + length.value;
  for (at = length.next; at != end && at != nullptr;) at = scan_element(*sheet, nullptr, at, end);
  if (at == nullptr || sheet->rows - rows_before > field.span) {
    sheet->rows = rows_before;
    return nullptr;
  }
  message.row[field.column] = sheet->rows - rows_before;
  return end;
}

Input MessageScanner::scan_exception(Message& message, const Field*& cursor, Input at) {
  const Varint tag = read_varint(at, message.end);
  const Input end = skip_field(tag.value, tag.next, message.end);
  if (end == nullptr) return nullptr;
  const bool after_elements =
      cursor->kind == FieldKind::repeated && message.row[cursor->column] != 0;
  sheets_.exceptions.push_back({sheets_.index_of(message.sheet), message.sheet.rows - 1,
                                cursor[after_elements ? 1 : 0].position, frame_.add_text({at, end}),
                                static_cast<Cell>(end - at)});

  const Field* const known = seek(message.first, static_cast<std::uint32_t>(tag.value) & ~7U);
  if (known->kind == FieldKind::end || known->tag >> 3 != tag.value >> 3) return end;
  const bool merges = (known->kind == FieldKind::inlined || known->kind == FieldKind::message) &&
                      message.row.holds(known->present);
  sheets_.is_split |= known->is_joint || merges;
  // A later value of this field must not be modelled: a lossy rule could drop it, and the game
  // would then read this one.
  if (known >= cursor && known->kind != FieldKind::repeated) cursor = known + 1;
  return end;
}

}  // namespace tightwire
