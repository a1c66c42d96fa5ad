#include <charconv>
#include <iostream>

#include "codec/compile/profile/input_error.hpp"
#include "tools/analyze/report.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/files.hpp"
#include "tools/cli/proxy_options.hpp"

namespace tightwire {
namespace {

double loss_flag(const std::string& text) {
  double number = -1;
  const char* const end = text.data() + text.size();
  const std::string_view unit(std::from_chars(text.data(), end, number).ptr, end);
  const double share = unit == "%" ? number / 100 : number;
  if ((!unit.empty() && unit != "%") || !(share >= 0 && share < 1))
    Location{"--loss"}.fail(quote(text) + " is no share below 100%; give one as in 5% or 0.05");
  return share;
}

}  // namespace

int AnalyzeCommand::run() const {
  const Analysis::Conditions conditions{duration_flag("--rtt", round_trip), loss_flag(loss),
                                        one_way};
  if (conditions.round_trip > std::chrono::seconds(10))
    Location{"--rtt"}.fail("give a round trip of 10s at most");
  for (const std::string& input : {plan, capture}) {
    std::error_code missing;
    if (std::filesystem::equivalent(input, html, missing))
      Location{html}.fail("the report would overwrite this input; give --html another name");
  }

  const std::shared_ptr<const Plan> loaded = load_plan(plan);
  const Analysis analysis = analyze(loaded, capture, conditions);
  const Advice advice = advise(*loaded, analysis);
  if (!html.empty()) write_file(html, html_report(analysis, advice));
  std::cout << (json ? json_report(analysis, advice) : text_report(analysis, advice));
  return 0;
}

}  // namespace tightwire
