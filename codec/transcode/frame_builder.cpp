#include "codec/transcode/frame_builder.hpp"

#include <algorithm>
#include <tuple>

namespace tightwire {
namespace {

Row row_of(const Sheet& sheet, std::size_t row) noexcept {
  return {sheet.cells + row, sheet.stride};
}

CodecColumns columns_of(const Sheet& sheet) noexcept {
  return {sheet.cells, sheet.cells, sheet.rows, sheet.stride};
}

CodecColumns columns_of(const BoundCodec& bound, const Sheet& sheet) noexcept {
  return {sheet.cells + std::size_t{bound.value_column} * sheet.stride,
          sheet.cells + std::size_t{bound.code_column} * sheet.stride, sheet.rows, sheet.stride};
}

void quantize_common_text(const BoundCodec& bound, const Sheet& sheet,
                          const Frame& frame) noexcept {
  for (std::size_t i = 0; i < sheet.rows; ++i) {
    const Row row = row_of(sheet, i);
    const Bytes text = frame.text_at(row[bound.text_column], row[bound.value_column]);
    row[bound.code_column] = as_text(text) == bound.codec.text ? 0 : 1;
    if (row[bound.code_column] == 0) row[bound.value_column] = 0;
  }
}

void restore_common_text(const BoundCodec& bound, const Sheet& sheet, Frame& frame) {
  Cell offset = none;
  for (std::size_t i = 0; i < sheet.rows; ++i) {
    const Row row = row_of(sheet, i);
    if (row[bound.code_column] != 0 || !row.is_open(bound.gate)) continue;
    if (offset == none) offset = frame.add_text(as_bytes(bound.codec.text));
    row[bound.value_column] = static_cast<Cell>(bound.codec.text.size());
    row[bound.text_column] = offset;
  }
}

/// Calls `visit(column, default cell)` for each cell of the parts that a row lacks.
void for_absent_cells(const BoundCodec& bound, Row row, auto visit) {
  const unsigned cells = cells_of(bound.codec.type);
  for (const OptionalPart& part : bound.optional_parts) {
    if (row.holds(part.present)) continue;
    for (unsigned i = 0; i < cells; ++i) {
      visit(part.part * cells + i, static_cast<Cell>(part.default_bits >> (i == 0 ? 0 : 32)));
    }
  }
}

/// Makes the codes of rows that have no value zero, as the decoder will find them.
void clear_closed_rows(const BoundCodec& bound, const Sheet& sheet) noexcept {
  const Cell* const gate = sheet.cells + std::size_t{bound.gate.column} * sheet.stride;
  for (std::size_t row = 0; row < sheet.rows; ++row) {
    if ((gate[row] & bound.gate.mask) != 0) continue;
    for (std::size_t i = 0; i < bound.codec.code_cells; ++i)
      row_of(sheet, row)[bound.code_column + i] = 0;
  }
}

/// Calls `visit(exception, the codec that it escapes or null)` for each exception of a frame, with
/// a table's index as its sheet. False if one makes no sense.
bool for_each_exception(const Frame& frame, auto visit) {
  const Table& table = frame.tables.back();
  std::uint64_t site = 0;
  Cell position = 0;
  std::uint32_t index = 0;
  for (std::size_t i = 0; i < table.rows; ++i) {
    const Row row{frame.cells_of(table).values + i, table.stride};
    const Cell previous = position;
    site += row[exception_lane::site];
    position += row[exception_lane::position];
    const bool ascends = i == 0 || row[exception_lane::site] != 0 || position > previous;
    if (site >= table.first_site || !ascends) return false;
    while (site >= frame.tables[index + 1].first_site) ++index;

    const Node& node = *frame.tables[index].node;
    const Exception exception{index,
                              static_cast<std::uint32_t>(site - frame.tables[index].first_site),
                              position, row[exception_lane::text], row[exception_lane::length]};
    const BoundCodec* escaped = nullptr;
    if (position >= node.first_escape) {
      if (position - node.first_escape >= node.codecs.size()) return false;
      escaped = &node.codecs[position - node.first_escape];
      if (escaped->value_column < node.kept_columns ||
          frame.text_at(exception.offset, exception.length).size() !=
              escaped->codec.value_cells * sizeof(Cell)) {
        return false;
      }
    }
    visit(exception, escaped);
  }
  return true;
}

bool unfold_exceptions(const Frame& frame, Sheets& sheets) {
  return for_each_exception(frame, [&](const Exception& exception, const BoundCodec* escaped) {
    Sheet& sheet = sheets[exception.sheet];
    if (escaped == nullptr) {
      if (sheet.next_exception == none)
        sheet.next_exception = static_cast<std::uint32_t>(sheets.exceptions.size());
      sheets.exceptions.push_back(exception);
      return;
    }
    for (std::size_t cell = 0; cell < escaped->codec.value_cells; ++cell) {
      row_of(sheet, exception.row)[escaped->value_column + cell] =
          load<Cell>(&frame.text[exception.offset + cell * sizeof(Cell)]);
    }
  });
}

}  // namespace

void find_escapes(const Frame& frame, EscapeObserver& observer) {
  for_each_exception(frame, [&](const Exception& exception, const BoundCodec* escaped) {
    if (escaped != nullptr) observer.on_escape(*frame.tables[exception.sheet].node, *escaped);
  });
}

bool FrameBuilder::build(const Plan& plan, Sheets& sheets, Frame& frame) {
  sheet_of_table_.assign(1, 0);
  if (!frame.add_table(*sheets[0].node, 1, none, 0)) return false;
  for (std::uint32_t index = 0; index < sheet_of_table_.size(); ++index) {
    Sheet& sheet = sheets[sheet_of_table_[index]];
    const Node& node = *sheet.node;
    if (!node.codecs.empty()) quantize(sheets, sheet, frame);
    const Table& table = frame.tables[index];
    sheet.first_site = table.first_site;
    copy_columns(frame.cells_of(table).values, table.stride, sheet.cells, sheet.stride,
                 node.kept_columns);
    const std::span<const Cell> children(sheet.children, node.children.size());
    for (std::uint32_t child = 0; child < children.size(); ++child) {
      const Cell rows = children[child];
      if (rows == 0 || sheets[rows].rows == 0) continue;
      if (!frame.add_table(*sheets[rows].node, sheets[rows].rows, index, child)) return false;
      sheet_of_table_.push_back(rows);
    }
  }
  return sheets.exceptions.empty() || add_exceptions(plan, sheets, frame);
}

void FrameBuilder::quantize(Sheets& sheets, Sheet& sheet, Frame& frame) {
  const Node& node = *sheet.node;
  if (!sheets.is_split && quantizer_.quantize_all(node.quick_codecs, columns_of(sheet),
                                                  room_for(missed_, sheet.stride))) {
    for (const std::uint32_t index : node.other_codecs) quantize(sheets, sheet, index, frame);
  } else {
    for (std::uint32_t index = 0; index < node.codecs.size(); ++index)
      quantize(sheets, sheet, index, frame);
  }
}

void FrameBuilder::quantize(Sheets& sheets, Sheet& sheet, std::uint32_t index, Frame& frame) {
  const BoundCodec& bound = sheet.node->codecs[index];
  const FieldCodec& codec = bound.codec;
  Cell* const missed = room_for(missed_, sheet.stride);
  bool any_missed = false;
  if (codec.kind == CodecKind::common_text) {
    quantize_common_text(bound, sheet, frame);
  } else if (is_rotation(codec.kind)) {
    any_missed = quantize_rotation(bound, sheet, missed);
  } else {
    any_missed = quantizer_.quantize(codec, columns_of(bound, sheet), missed);
  }
  const bool is_axis = bound.code_column >= sheet.node->kept_columns && codec.code_cells != 0;
  if (sheets.is_split && codec.kind != CodecKind::common_text &&
      (is_rotation(codec.kind) || codec.clamp || codec.turn != 0 || is_axis)) {
    std::fill_n(missed, sheet.rows, 1);
    any_missed = true;
  }
  if (bound.gate.mask != 0) clear_closed_rows(bound, sheet);
  for (std::uint32_t i = 0; any_missed && i < sheet.rows; ++i) {
    const Row row = row_of(sheet, i);
    if (missed[i] == 0 || !row.is_open(bound.gate)) continue;
    std::array<Cell, max_codec_cells> value{};
    for (std::size_t cell = 0; cell < codec.value_cells; ++cell)
      value[cell] = row[bound.value_column + cell];
    const Bytes bytes(reinterpret_cast<const std::uint8_t*>(value.data()),
                      codec.value_cells * sizeof(Cell));
    sheets.exceptions.push_back({sheets.index_of(sheet), i, sheet.node->first_escape + index,
                                 frame.add_text(bytes), static_cast<Cell>(bytes.size())});
  }
}

bool FrameBuilder::quantize_rotation(const BoundCodec& bound, const Sheet& sheet, Cell* missed) {
  CodecColumns columns = columns_of(bound, sheet);
  if (bound.optional_parts.empty()) return quantizer_.quantize(bound.codec, columns, missed);

  for (std::size_t i = 0; i < sheet.rows; ++i) {
    const Row row = row_of(sheet, i);
    for_absent_cells(bound, row,
                     [&](unsigned cell, Cell value) { row[bound.value_column + cell] = value; });
  }
  if (!quantizer_.quantize(bound.codec, columns, missed)) std::fill_n(missed, sheet.rows, 0);

  // An absent part stays absent, so the bound holds only if the code restores its default.
  columns.values = room_for(round_trip_, std::size_t{bound.codec.value_cells} * sheet.stride);
  quantizer_.restore(bound.codec, columns);
  for (std::size_t i = 0; i < sheet.rows; ++i) {
    for_absent_cells(bound, row_of(sheet, i), [&](unsigned cell, Cell value) {
      if (columns.values[std::size_t{cell} * sheet.stride + i] != value) missed[i] = 1;
    });
  }
  return true;
}

bool FrameBuilder::add_exceptions(const Plan& plan, Sheets& sheets, Frame& frame) {
  std::vector<Exception>& all = sheets.exceptions;
  const auto site_of = [&](const Exception& each) {
    return sheets[each.sheet].first_site + each.row;
  };
  std::ranges::sort(all, {}, [&](const Exception& each) {
    return std::tuple(site_of(each), each.position, each.offset);
  });

  // Those at one place become one. Nothing else was scanned between them, unless it was then given
  // up, so their texts are nearly always adjacent already.
  std::size_t count = 0;
  for (const Exception& each : all) {
    Exception& last = all[count == 0 ? 0 : count - 1];
    if (count == 0 || site_of(last) != site_of(each) || last.position != each.position) {
      all[count++] = each;
      continue;
    }
    if (last.offset + last.length != each.offset)
      std::memmove(&frame.text[last.offset + last.length], &frame.text[each.offset], each.length);
    last.length += each.length;
  }

  if (!frame.add_table(plan.nodes[plan.exception_node], count, none, 0)) return false;
  frame.has_exceptions = true;
  const Table& table = frame.tables.back();
  Cell site = 0;
  Cell position = 0;
  for (std::size_t i = 0; i < count; ++i) {
    const Row row{frame.cells_of(table).values + i, table.stride};
    row[exception_lane::site] = site_of(all[i]) - site;
    row[exception_lane::position] = all[i].position - position;
    row[exception_lane::length] = all[i].length;
    row[exception_lane::text] = all[i].offset;
    site = site_of(all[i]);
    position = all[i].position;
  }
  return true;
}

bool FrameBuilder::unfold(Frame& frame, Sheets& sheets) {
  sheets.clear();
  const std::size_t most_text = frame.text.size() + max_datagram_size;
  for (std::uint32_t index = 0; index < frame.tables.size() - (frame.has_exceptions ? 1 : 0);
       ++index) {
    const Table& table = frame.tables[index];
    const Node& node = *table.node;
    Sheet* const sheet = sheets.add(
        node, table.stride, index == 0 ? 0 : sheets[table.parent].depth + 1, node.kept_columns);
    if (sheet == nullptr) return false;
    if (index != 0) sheets[table.parent].children[table.child] = index;
    sheet->rows = table.rows;
    sheet->first_site = table.first_site;
    copy_columns(sheet->cells, table.stride, frame.cells_of(table).values, table.stride,
                 node.kept_columns);
    if (!node.codecs.empty() && !restore(*sheet, frame, most_text)) return false;
  }
  return !frame.has_exceptions || unfold_exceptions(frame, sheets);
}

bool FrameBuilder::restore(Sheet& sheet, Frame& frame, std::size_t most_text) const {
  const Node& node = *sheet.node;
  quantizer_.restore_all(node.quick_codecs, columns_of(sheet));
  for (std::size_t i = node.other_codecs.size(); i-- > 0;) {
    const BoundCodec& bound = node.codecs[node.other_codecs[i]];
    if (bound.codec.kind == CodecKind::common_text) {
      restore_common_text(bound, sheet, frame);
      if (frame.text.size() > most_text) return false;
    } else {
      quantizer_.restore(bound.codec, columns_of(bound, sheet));
    }
  }
  return true;
}

}  // namespace tightwire
