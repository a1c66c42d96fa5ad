#include "codec/transcode/layout_writer.hpp"

#include <algorithm>

#include "codec/bits/varint.hpp"

namespace tightwire {
namespace {

using Output = MessageWriter::Output;

std::uint64_t number_of(const Part& part, Row row) noexcept {
  std::uint64_t value = 0;
  for (const Part::Bits& bits : part.bits) {
    value |= std::uint64_t{row[bits.column]} << std::countr_zero(bits.mask) & bits.mask;
  }
  return value;
}

Output write_number(const Part& part, std::uint64_t value, Output to) noexcept {
  if (part.size == 0) return write_varint(to, value);
  return part.big_endian ? store_big(to, value, part.size) : store_little(to, value, part.size);
}

/// The same, but it may write up to eight bytes.
Output append_number(const Part& part, std::uint64_t value, Output to) noexcept {
  if (part.size == 0) return write_varint(to, value);
  store(to, part.big_endian ? __builtin_bswap64(value << (64 - 8 * part.size)) : value);
  return to + part.size;
}

/// Each method returns the end of its output, or null if the rows do not make a datagram.
class LayoutWriter {
 public:
  LayoutWriter(Sheets& sheets, const Frame& frame, const std::uint8_t* limit) noexcept
      : sheets_(sheets), messages_(sheets, frame, limit), limit_(limit) {}

  Output write(Sheet& sheet, Output begin) noexcept {
    const Node& node = *sheet.node;
    if (node.kind != NodeKind::layout) return messages_.write(sheet, begin);
    const Row row{sheet.cells + sheet.next_row++, sheet.stride};
    Output to = begin;
    for (const Part& part : node.parts) {
      const auto used = static_cast<Cell>(to - begin);
      if (part.kind == PartKind::number) {
        row[part.column] = used;  // A length is zero for now, and is written again once known.
        to = append_number(part, number_of(part, row), to);
      } else if (part.kind == PartKind::pad || part.kind == PartKind::align) {
        sheets_.overruns_padding |= part.is_overrun_by(used);
        to = std::fill_n(to, part.padding_after(used), 0);
      } else {
        to = write_content(sheet, part, row, to);
        if (to != nullptr) to = close_extent(node, part, row, {begin, to}, used);
      }
      if (to == nullptr || to > limit_) return nullptr;
    }
    return to;
  }

 private:
  Output write_content(Sheet& sheet, const Part& part, Row row, Output to) noexcept {
    if (part.kind == PartKind::bytes)
      return messages_.write_text(row[part.text_column], row[part.column], to);
    const std::uint32_t child = part.child_for(row[part.column]);
    const Flag& link = sheet.node->child_rows[child];
    for (Cell count = link.rows_for(row[link.column]); count > 0 && to != nullptr; --count) {
      Sheet* const rows = messages_.pending_child(sheet, child);
      to = rows != nullptr ? write(*rows, to) : nullptr;
    }
    return to;
  }

  /// Checks or records the size of the content that starts `start` bytes into the record.
  static Output close_extent(const Node& node, const Part& part, Row row,
                             std::span<std::uint8_t> record, std::size_t start) noexcept {
    const Output end = record.data() + record.size();
    if (part.fixed_size != none && record.size() - start != part.fixed_size) return nullptr;
    if (part.length_part == none) return end;

    const Part& number = node.parts[part.length_part];
    const Part::Bits& bits = number.bits[part.length_bits];
    const std::size_t length = record.size() - (part.length_from_start ? 0 : start);
    const std::size_t at = row[number.column];
    const std::size_t old_size =
        number.size != 0 ? number.size : varint_size(number_of(number, row));
    if (length > bits.mask >> std::countr_zero(bits.mask) || at + old_size > record.size())
      return nullptr;
    row[bits.column] = static_cast<Cell>(length);
    const std::uint64_t value = number_of(number, row);
    const std::size_t size = number.size != 0 ? number.size : varint_size(value);
    if (size != old_size) {
      std::memmove(record.data() + at + size, record.data() + at + old_size,
                   record.size() - at - old_size);
      for (const Part* later = &number + 1; later != &part; ++later) {
        if (later->kind == PartKind::number)
          row[later->column] += static_cast<Cell>(size - old_size);
      }
    }
    write_number(number, value, &record[at]);
    return end + size - old_size;
  }

  Sheets& sheets_;
  MessageWriter messages_;
  const std::uint8_t* limit_;
};

}  // namespace

std::optional<Bytes> write_datagram(Sheets& sheets, const Frame& frame,
                                    std::uint8_t* buffer) noexcept {
  const std::uint8_t* end =
      LayoutWriter(sheets, frame, buffer + max_datagram_size).write(sheets[0], buffer);
  if (end == nullptr) return std::nullopt;
  return Bytes(buffer, end);
}

}  // namespace tightwire
