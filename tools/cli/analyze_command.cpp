#include <iostream>

#include "codec/compile/profile/files.hpp"
#include "tools/analyze/report.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/flag_values.hpp"

namespace tightwire {

int AnalyzeCommand::run() const {
  const Analysis::Conditions conditions{duration_flag("--rtt", round_trip),
                                        share_flag("--loss", loss), one_way};
  if (conditions.round_trip > std::chrono::seconds(10))
    Location{"--rtt"}.fail("give a round trip of 10s at most");
  refuse_overwrite(html, "--html", {plan, capture});

  const std::shared_ptr<const Plan> loaded = load_plan(plan);
  const Analysis analysis = analyze(loaded, capture, conditions);
  const Advice advice = advise(*loaded, analysis);
  if (!html.empty()) write_file(html, html_report(analysis, advice));
  std::cout << (json ? json_report(analysis, advice) : text_report(analysis, advice));
  return 0;
}

}  // namespace tightwire
