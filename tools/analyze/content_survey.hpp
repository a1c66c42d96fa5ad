#pragma once

#include "codec/simulate/plan_judge.hpp"
#include "tools/analyze/analysis.hpp"

namespace tightwire {

/// Looks at each datagram apart from the link, so that a lost one counts too: what the game would
/// read, what escapes, and what the plan cannot see into.
class ContentSurvey final : private EscapeObserver {
 public:
  explicit ContentSurvey(const Plan& plan) : judge(plan), plan_(plan) {
    transcoder_.observe_escapes(this);
  }

  void add(Direction direction, Bytes datagram);

  PlanJudge judge;
  std::map<std::string, FieldCost> escaped;
  double opaque_bytes = 0;
  double random_bytes = 0;

 private:
  void on_escape(const Node& node, const BoundCodec& bound) override;
  void add_texts(const Table& table);
  void add_text(Bytes text, bool is_opaque);

  const Plan& plan_;
  Transcoder transcoder_;
  Frame frame_;
};

}  // namespace tightwire
