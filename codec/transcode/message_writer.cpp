#include "codec/transcode/message_writer.hpp"

#include <tuple>

#include "codec/bits/varint.hpp"

namespace tightwire {
namespace {

using Output = MessageWriter::Output;

Output write_tag(const Field& field, Output to) noexcept {
  store(to, field.tag_bytes);
  return to + field.tag_size;
}

}  // namespace

Output MessageWriter::write(Sheet& sheet, Output to) noexcept {
  const Row row{sheet.cells + sheet.next_row++, sheet.stride};
  const Node& node = *sheet.node;
  if (node.kind != NodeKind::message) return write_text(row[node.lanes[0].text_column], row[0], to);
  to = sheet.next_exception == none ? write_fields<false>(sheet, row, node.fields.data(), to)
                                    : write_fields<true>(sheet, row, node.fields.data(), to);
  return to == nullptr || to > limit_ ? nullptr : to;
}

/// Fills in the length before `content`, for which one byte was left.
inline Output MessageWriter::close_length(Output content, Output end) const noexcept {
  if (end == nullptr) return nullptr;
  const auto length = static_cast<std::size_t>(end - content);
  if (length < 0x80) [[likely]] {
    content[-1] = static_cast<std::uint8_t>(length);
    return end;
  }
  if (end > limit_) return nullptr;
  const std::size_t more = varint_size(length) - 1;
  std::memmove(content + more, content, length);
  write_varint(content - 1, length);
  return end + more;
}

[[gnu::always_inline]] inline Output MessageWriter::write_value(const Field& field, Row row,
                                                                Output to) const noexcept {
  const Cell cell = row[field.column];
  const auto wide = [&] { return std::uint64_t{row[field.column + 1]} << 32 | cell; };
  switch (field.kind) {
    case FieldKind::fixed32: store(to, cell); return to + 4;
    case FieldKind::fixed64: store(to, wide()); return to + 8;
    case FieldKind::uint32: return write_varint(to, cell);
    case FieldKind::int32: return write_varint(to, sign_extend(cell));
    case FieldKind::sint32: return write_varint(to, zigzag(sign_extend(cell)));
    case FieldKind::uint64: return write_varint(to, wide());
    case FieldKind::sint64: return write_varint(to, zigzag(wide()));
    default: return write_text(row[field.text_column], cell, write_varint(to, cell));
  }
}

template <bool with_exceptions>
Output MessageWriter::write_fields(Sheet& sheet, Row row, const Field* field, Output to) noexcept {
  for (;; ++field) {
    if constexpr (with_exceptions) {
      to = write_exception(sheet, static_cast<std::uint32_t>(row.first - sheet.cells),
                           field->position, to);
      if (to == nullptr) return nullptr;
    }
    const FieldKind kind = field->kind;
    if (field->float_tag != none) {
      const Cell value = row[field->column];
      const bool present = field->present.mask != 0 ? row.holds(field->present) : value != 0;
      store(to, std::uint64_t{value} << 8 | field->float_tag);
      to += present ? 5 : 0;
      continue;
    }
    if (kind <= FieldKind::text) {
      const bool present =
          field->present.mask != 0
              ? row.holds(field->present)
              : (row[field->column] | (is_wide(kind) ? row[field->column + 1] : 0)) != 0;
      // Writing first and taking it back spares a branch on the game's data.
      const Output end = write_value(*field, row, write_tag(*field, to));
      to = present ? end : to;
    } else if (kind == FieldKind::end) {
      return to;
    } else if (kind == FieldKind::inlined) {
      if (!row.holds(field->present)) continue;
      const Output content = write_tag(*field, to) + 1;
      to = close_length(content, write_fields<with_exceptions>(
                                     sheet, row, &sheet.node->fields[field->nested], content));
    } else if (row.holds(field->present)) {
      to = write_children(*field, sheet, row, to);
    }
    if (to == nullptr) return nullptr;
  }
}

Output MessageWriter::write_children(const Field& field, Sheet& parent, Row row,
                                     Output to) noexcept {
  const Node& node = *parent.node;
  std::uint32_t child = field.child;
  if (field.kind == FieldKind::embedded) {
    for (const Case& each : node.embeddings[field.nested].cases) {
      if (row.holds(node.children[each.child].rows)) child = each.child;
    }
  }
  Cell count = node.child_rows[child].rows_for(row[node.child_rows[child].column]);
  if (count == 0) return to;
  Sheet* const sheet = pending_child(parent, child);
  if (sheet == nullptr || count > sheet->rows - sheet->next_row || to > limit_) return nullptr;

  if (field.kind == FieldKind::packed) {
    const Output content = write_tag(field, to) + 1;
    for (to = content; count > 0 && to != nullptr; --count) to = write_element(*sheet, nullptr, to);
    return close_length(content, to);
  }
  for (; count > 0 && to != nullptr; --count) {
    if (sheet->next_exception != none) {
      to = write_exception(*sheet, sheet->next_row, Exception::leading, to);
      if (to == nullptr) return nullptr;
    }
    if (sheet->node->kind == NodeKind::element) {
      to = write_element(*sheet, &field, to);
    } else {
      const Output content = write_tag(field, to) + 1;
      to = close_length(content, write(*sheet, content));
    }
  }
  return to;
}

Output MessageWriter::write_element(Sheet& sheet, const Field* tagged, Output to) noexcept {
  const Row row{sheet.cells + sheet.next_row++, sheet.stride};
  for (const Field* value = sheet.node->fields.data(); value->kind != FieldKind::end; ++value) {
    to = write_value(*value, row, tagged != nullptr ? write_tag(*tagged, to) : to);
    if (to == nullptr || to > limit_) return nullptr;
  }
  return to;
}

/// Writes the exception at a place, if there is one, and passes over any that lie before it.
Output MessageWriter::write_exception(Sheet& sheet, std::uint32_t row, std::uint32_t position,
                                      Output to) noexcept {
  const auto place = std::tuple(sheets_.index_of(sheet), row, position);
  for (; sheet.next_exception < sheets_.exceptions.size(); ++sheet.next_exception) {
    const Exception& next = sheets_.exceptions[sheet.next_exception];
    const auto order = std::tuple(next.sheet, next.row, next.position) <=> place;
    if (order == 0) return write_text(next.offset, next.length, to);
    if (order > 0) break;
  }
  return to;
}

}  // namespace tightwire
