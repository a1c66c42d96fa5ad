#pragma once

#include "codec/transcode/sheets.hpp"

namespace tightwire {

/// Takes protobuf apart into rows and exceptions (spec, "Scanning a message").
class MessageScanner {
 public:
  MessageScanner(const Plan& plan, Sheets& sheets, Frame& frame) noexcept
      : plan_(plan), sheets_(sheets), frame_(frame) {}

  /// Adds one row to the sheet of a message or opaque node. False if the bytes are malformed or
  /// past a limit, which leaves the sheets unusable.
  [[nodiscard]] bool scan(Sheet& sheet, const std::uint8_t* at, const std::uint8_t* end);

 private:
  using Input = const std::uint8_t*;

  /// The message whose fields are being scanned.
  struct Message {
    Sheet& sheet;
    Row row;
    const Field* first;
    Input begin, end;
    /// Where the exceptions since the last element of a repeated field start.
    std::size_t first_loose_exception;
  };

  [[nodiscard]] bool scan_fields(Sheet& sheet, Row row, const Field* first, Input at, Input end);

  // These return the end of the field, or null for one that must become an exception.
  [[nodiscard]] Input scan_value(const Field& field, Row row, Input at, Input end);
  [[nodiscard]] Input scan_nested(const Field& field, Message& message, Input at);
  [[nodiscard]] Input scan_repeated(const Field& field, Message& message, Input at);
  [[nodiscard]] Input scan_packed(const Field& field, Message& message, Input at);
  [[nodiscard]] Input scan_element(Sheet& sheet, const Field* tagged, Input at, Input end);

  [[nodiscard]] Input scan_exception(Message& message, const Field*& cursor, Input at);
  [[nodiscard]] static std::uint32_t embedded_child(const Field& field, const Message& message);
  [[nodiscard]] Input fail() noexcept {
    failed_ = true;
    return nullptr;
  }

  const Plan& plan_;
  Sheets& sheets_;
  Frame& frame_;
  bool failed_ = false;
};

}  // namespace tightwire
