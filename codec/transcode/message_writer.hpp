#pragma once

#include "codec/transcode/sheets.hpp"

namespace tightwire {

/// Writes rows and exceptions as protobuf: the mirror image of `MessageScanner`. The rows may be
/// anything. Each method returns the end of its output, or null once that passes `limit`.
class MessageWriter {
 public:
  using Output = std::uint8_t*;

  /// How far past `limit` the output may go before that is noticed.
  static constexpr std::size_t overrun = max_fields * 24;

  MessageWriter(Sheets& sheets, const Frame& frame, const std::uint8_t* limit) noexcept
      : sheets_(sheets), frame_(frame), limit_(limit) {}

  /// Writes the next row of the sheet of a message or opaque node.
  [[nodiscard]] Output write(Sheet& sheet, Output to) noexcept;

  /// The sheet of a child that has another row to write, or null.
  [[nodiscard]] Sheet* pending_child(const Sheet& parent, std::size_t child) noexcept {
    Sheet& sheet = sheets_[parent.children[child]];
    return parent.children[child] != 0 && sheet.next_row < sheet.rows ? &sheet : nullptr;
  }

  [[nodiscard]] Output write_text(Cell offset, Cell length, Output to) const noexcept {
    const Bytes text = frame_.text_at(offset, length);
    return static_cast<std::ptrdiff_t>(text.size()) <= limit_ - to ? copy_bytes(to, text) : nullptr;
  }

 private:
  template <bool with_exceptions>
  [[nodiscard]] Output write_fields(Sheet& sheet, Row row, const Field* field, Output to) noexcept;
  [[nodiscard]] Output write_value(const Field& field, Row row, Output to) const noexcept;
  [[nodiscard]] Output write_children(const Field& field, Sheet& parent, Row row,
                                      Output to) noexcept;
  [[nodiscard]] Output write_element(Sheet& sheet, const Field* tagged, Output to) noexcept;
  [[nodiscard]] Output write_exception(Sheet& sheet, std::uint32_t row, std::uint32_t position,
                                       Output to) noexcept;
  [[nodiscard]] Output close_length(Output content, Output end) const noexcept;

  Sheets& sheets_;
  const Frame& frame_;
  const std::uint8_t* limit_;
};

}  // namespace tightwire
