#pragma once

#include "codec/simulate/error_log.hpp"
#include "codec/transcode/sheets.hpp"

namespace tightwire {

/// Judges deliveries by a plan alone, so it takes any framing and needs no schema. It shares the
/// scanner with the codec, and nothing else.
class PlanJudge {
 public:
  explicit PlanJudge(const Plan& plan) : plan_(plan) {}

  /// Empty if `got` is `sent` but for lossy fields within their bounds. Otherwise what is wrong. Of
  /// a datagram whose fields are out of order, it may be able to tell only that it still fits the
  /// plan.
  [[nodiscard]] std::string compare(Direction direction, Bytes sent, Bytes got);

  ErrorLog errors;

 private:
  struct Side {
    Sheets sheets;
    Frame frame;
    std::vector<Number> numbers;
  };

  [[nodiscard]] std::string compare_sheets(const Sheet& sent, const Sheet& got);
  [[nodiscard]] std::string compare_rows(const Node& node, Row sent, Row got);

  const Plan& plan_;
  Side sent_, got_;
};

}  // namespace tightwire
