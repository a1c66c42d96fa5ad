#pragma once

#include <map>

#include "codec/simulate/error_log.hpp"
#include "codec/transcode/sheets.hpp"

namespace tightwire {

/// Reads a datagram's values as text, by a plan alone.
class FieldValues {
 public:
  explicit FieldValues(const Plan& plan) : plan_(plan) {}

  /// By field name, with a repeated field's values in a list and a dash for an absent one.
  /// Empty if the datagram does not fit the plan.
  [[nodiscard]] std::map<std::string, std::string> read(Direction direction, Bytes datagram);

 private:
  void add_sheet(const Sheet& sheet);
  /// Calls `add_value(row, text)` for each row that has one.
  void add_column(const Sheet& sheet, const std::string& name, const Flag& gate, auto add_value);
  void add_numbers(ValueType type, std::size_t cells, Row row, std::size_t column,
                   std::string& text);

  const Plan& plan_;
  Sheets sheets_;
  Frame frame_;
  std::vector<Number> numbers_;
  std::map<std::string, std::string> values_;
};

}  // namespace tightwire
