#pragma once

#include <map>

#include "codec/transcode/sheets.hpp"

namespace tightwire {

/// Reads a datagram's values as text, by a plan alone.
class FieldValues {
 public:
  explicit FieldValues(const Plan& plan) : plan_(plan) {}

  /// By field name, with a repeated field's values in their order and a dash for an absent one.
  /// Empty if the datagram does not fit the plan.
  [[nodiscard]] std::map<std::string, std::vector<std::string>> read(Direction direction,
                                                                     Bytes datagram);

 private:
  void add_sheet(const Sheet& sheet);
  [[nodiscard]] std::string lane_text(const Node& node, std::size_t index, Row row) const;

  const Plan& plan_;
  Sheets sheets_;
  Frame frame_;
  std::map<std::string, std::vector<std::string>> values_;
};

}  // namespace tightwire
