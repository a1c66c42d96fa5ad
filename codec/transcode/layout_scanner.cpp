#include "codec/transcode/layout_scanner.hpp"

#include <algorithm>

#include "codec/bits/varint.hpp"
#include "codec/transcode/message_scanner.hpp"

namespace tightwire {
namespace {

using Input = const std::uint8_t*;

/// Each method returns where it stopped, or null if the bytes do not fit (spec, "Layouts").
class LayoutScanner {
 public:
  LayoutScanner(const Plan& plan, Sheets& sheets, Frame& frame) noexcept
      : plan_(plan), sheets_(sheets), frame_(frame), messages_(plan, sheets, frame) {}

  Input scan(Sheet& sheet, Input begin, Input end) {
    if (sheet.node->kind != NodeKind::layout)
      return messages_.scan(sheet, begin, end) ? end : nullptr;
    const Row row = sheets_.add_row(sheet);
    if (row.first == nullptr) return nullptr;
    Input at = begin;
    for (const Part& part : sheet.node->parts) {
      if (part.kind == PartKind::number) {
        at = scan_number(part, row, at, end);
      } else if (part.kind == PartKind::pad || part.kind == PartKind::align) {
        const auto used = static_cast<std::size_t>(at - begin);
        const std::size_t size = part.padding_after(used);
        sheets_.overruns_padding |= part.is_overrun_by(used);
        const bool fits = size <= static_cast<std::size_t>(end - at) &&
                          std::all_of(at, at + size, [](std::uint8_t byte) { return byte == 0; });
        at = fits ? at + size : nullptr;
      } else {
        const Input limit = extent_end(*sheet.node, part, row, {begin, end}, at);
        at = limit == nullptr ? nullptr : scan_content(sheet, part, row, at, limit);
        if (at != limit && !part.open_ended) return nullptr;
      }
      if (at == nullptr) return nullptr;
    }
    return at;
  }

 private:
  /// Reads eight bytes.
  static std::uint64_t load_quickly(Input at, const Part& part) noexcept {
    const unsigned spare = 64 - 8 * part.size;
    const auto word = load<std::uint64_t>(at);
    return (part.big_endian ? __builtin_bswap64(word) : word << spare) >> spare;
  }

  static Input scan_number(const Part& part, Row row, Input at, Input end) noexcept {
    std::uint64_t value = 0;
    if (part.size == 0) {
      const Varint varint = read_varint(at, end);
      if (!varint.canonical) return nullptr;
      value = varint.value;
      at = varint.next;
    } else {
      if (part.size > static_cast<std::size_t>(end - at)) return nullptr;
      value = end - at >= 8 ? load_quickly(at, part)
                            : (part.big_endian ? load_big : load_little)(at, part.size);
      at += part.size;
    }
    for (const Part::Bits& bits : part.bits) {
      row[bits.column] = static_cast<Cell>((value & bits.mask) >> std::countr_zero(bits.mask));
      value &= ~bits.mask;
    }
    return value == 0 ? at : nullptr;
  }

  static Input extent_end(const Node& node, const Part& part, Row row, Bytes record,
                          Input at) noexcept {
    const auto used = static_cast<std::size_t>(at - record.data());
    const std::size_t left = record.size() - used;
    std::size_t size = left - part.reserve;  // Any of these may wrap, and is then too large.
    if (part.fixed_size != none) size = part.fixed_size;
    if (part.length_part != none) {
      size = row[node.parts[part.length_part].bits[part.length_bits].column] -
             (part.length_from_start ? used : 0);
    }
    return size <= left ? at + size : nullptr;
  }

  Input scan_content(Sheet& sheet, const Part& part, Row row, Input at, Input end) {
    if (part.kind == PartKind::bytes) {
      row[part.column] = static_cast<Cell>(end - at);
      row[part.text_column] = frame_.add_text({at, end});
      return end;
    }
    const std::uint32_t child = part.child_for(row[part.column]);
    Sheet* const rows = sheets_.child_for_scan(plan_, sheet, child);
    if (rows == nullptr) return nullptr;
    const Flag& flag = sheet.node->child_rows[child];
    if (part.kind != PartKind::repeat) {
      row.set(flag);
      return scan(*rows, at, end);
    }
    Cell count = 0;
    for (; part.counted ? count < row[flag.column] : at != end; ++count) {
      const Input next = scan(*rows, at, end);
      if (next == nullptr || next == at) return nullptr;
      at = next;
    }
    row[flag.column] = count;
    return at;
  }

  const Plan& plan_;
  Sheets& sheets_;
  Frame& frame_;
  MessageScanner messages_;
};

}  // namespace

bool scan_datagram(const Plan& plan, const Node& root, Bytes datagram, Sheets& sheets,
                   Frame& frame) {
  sheets.clear();
  Sheet* const sheet = sheets.add_root(root);
  if (sheet == nullptr || datagram.empty()) return false;
  const Input end = datagram.data() + datagram.size();
  // A merge could change the sibling that told an embedded message's type.
  return LayoutScanner(plan, sheets, frame).scan(*sheet, datagram.data(), end) == end &&
         !(sheets.is_split && sheets.has_embedded_message);
}

}  // namespace tightwire
