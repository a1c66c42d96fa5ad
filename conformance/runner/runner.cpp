#include "conformance/runner/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>
#include <utility>

#include "codec/bits/hex.hpp"
#include "codec/compile/profile/input_error.hpp"
#include "codec/simulate/plan_judge.hpp"

namespace tightwire {
namespace {

using Words = std::vector<std::string_view>;

std::string shortened(std::string_view text) {
  constexpr std::size_t longest = 160;
  return quote(text.substr(0, longest)) + (text.size() > longest ? "..." : "");
}

/// Empty for a word that is not bytes.
ByteBuffer bytes_in(std::string_view word) try {
  return from_hex(word.substr(word.find(':') + 1));
} catch (const std::invalid_argument&) {
  return {};
}

std::vector<Cell> cells_in(std::string_view word) {
  const ByteBuffer bytes = bytes_in(word);
  std::vector<Cell> cells(bytes.size() / sizeof(Cell));
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = load<Cell>(&bytes[i * sizeof(Cell)]);
  return cells;
}

/// Follows a vector's steps, to check what the answers mean and to say where they go wrong.
class Examiner {
 public:
  /// Returns what is wrong with an answer.
  std::string examine(const Vector::Step& step, const std::string& answer) {
    const Words request = split_words(step.request);
    const Words expected = split_words(step.answer);
    const Words got = split_words(answer);
    if (request.size() == 2 && request[0] == "plan" && step.answer == "ok")
      plans_.emplace_back(request[1]);
    try {
      if (answer == step.answer) return check_bound(request, got);
      return fmt::format("{}{}\n  request  {}\n  expected {}\n  got      {}",
                         first_difference(expected, got), culprit(request, expected, got),
                         shortened(step.request), shortened(step.answer), shortened(answer));
    } catch (const std::exception& error) {
      return fmt::format("the step {} makes no sense: {}", shortened(step.request), error.what());
    }
  }

 private:
  const Plan& plan_at(std::string_view word) {
    const std::size_t index = std::stoul(std::string(word));
    if (!loaded_.contains(index)) loaded_[index] = Plan::load(from_hex(plans_.at(index)));
    return *loaded_[index];
  }

  const BoundCodec& codec_in(const Words& request) {
    return plan_at(request.at(1))
        .nodes.at(std::stoul(std::string(request.at(2))))
        .codecs.at(std::stoul(std::string(request.at(3))));
  }

  static Direction direction_in(const Words& request) {
    return request.at(2) == "to_server" ? Direction::to_server : Direction::to_client;
  }

  /// An answer that undoes the step before must be within the bound of what that was given.
  std::string check_bound(const Words& request, const Words& answer) {
    const Words before = std::exchange(last_request_, request);
    const Words answer_before = split_words(last_answer_);
    const bool follows = before.size() == request.size() && before.size() >= 4 &&
                         answer_before.size() == 2 && answer.size() == 2 &&
                         std::equal(request.begin() + 1, request.end() - 1, before.begin() + 1) &&
                         request.back() == answer_before[1];
    const bool held = follows && answer_before[0] != "missed";
    last_answer_ = fmt::to_string(fmt::join(answer, " "));
    if (held && before[0] == "quantize" && request[0] == "restore") {
      const BoundCodec& bound = codec_in(request);
      if (bound.codec.kind == CodecKind::common) return "";
      return ErrorLog().judge(bound, numbers_in(bound.codec, cells_in(before[4])),
                              numbers_in(bound.codec, cells_in(answer[1])));
    }
    if (!held || before[0] != "pack" || request[0] != "unpack") return "";
    return PlanJudge(plan_at(request[1]))
        .compare(direction_in(request), bytes_in(before[3]), bytes_in(answer[1]));
  }

  static std::string first_difference(const Words& expected, const Words& got) {
    const auto [right, wrong] = std::ranges::mismatch(expected, got);
    if (right == expected.end() || wrong == got.end())
      return fmt::format("the answer has {} words, and not {}", got.size(), expected.size());
    const auto word = right - expected.begin();
    const ByteBuffer a = word == 0 ? ByteBuffer() : bytes_in(*right);
    const ByteBuffer b = bytes_in(*wrong);
    if (a.empty() || b.empty()) return fmt::format("word {} of the answer differs", word + 1);
    const auto [x, y] = std::ranges::mismatch(a, b);
    const int bit =
        x == a.end() || y == b.end() ? 0 : std::countr_zero(static_cast<unsigned>(*x ^ *y));
    return fmt::format("word {} of the answer first differs at bit {}", word + 1,
                       8 * (x - a.begin()) + bit);
  }

  /// The field that the difference lies in, where that can be told.
  std::string culprit(const Words& request, const Words& expected, const Words& got) {
    if (request.at(0) == "quantize" || request[0] == "restore")
      return ", in the field " + quote(codec_in(request).name);
    const auto [right, wrong] = std::ranges::mismatch(expected, got);
    if (right == expected.end() || wrong == got.end() || plans_.empty()) return "";
    ByteBuffer a = bytes_in(*right);
    ByteBuffer b = bytes_in(*wrong);
    const bool is_session = right->starts_with("d:");
    if (request[0] == "pack") {
      const std::unique_ptr<Adapter> reference = make_builtin_adapter();
      (void)reference->ask("plan " + to_hex(plan_at(request.at(1)).file));
      for (ByteBuffer* body : {&a, &b})
        *body = bytes_in(
            split_words(reference->ask(fmt::format("unpack 0 {} {}", request.at(2), to_hex(*body))))
                .back());
    } else if (request[0] != "unpack" && !is_session) {
      return "";
    }
    const Direction arriving =
        request.at(1) == "client" ? Direction::to_client : Direction::to_server;
    PlanJudge judge(plan_at(is_session ? "0" : request[1]));
    std::string field = judge.compare(is_session ? arriving : direction_in(request), a, b);
    for (const auto& [name, error] : judge.errors.fields)
      field = field.empty() && error.worst != 0 ? name + " differs" : field;
    return field.empty() ? "" : "; " + quote(field);
  }

  std::vector<std::string_view> plans_;
  std::map<std::size_t, std::shared_ptr<const Plan>> loaded_;
  Words last_request_;
  std::string last_answer_;
};

}  // namespace

std::optional<Mismatch> run_vector(const Vector& vector, Adapter& adapter) {
  std::size_t step = 0;
  try {
    if (const std::string answer = adapter.ask("reset"); answer != "ok")
      return Mismatch{0, "the answer to reset was " + shortened(answer), true};
    Examiner examiner;
    for (; step < vector.steps.size(); ++step) {
      std::string fault =
          examiner.examine(vector.steps[step], adapter.ask(vector.steps[step].request));
      if (!fault.empty()) return Mismatch{step, std::move(fault)};
    }
  } catch (const Adapter::Failure& failure) {
    return Mismatch{step, failure.what(), true};
  }
  return std::nullopt;
}

void Scorecard::add(const Vector& vector, const std::optional<Mismatch>& mismatch) {
  const bool is_known = known_failures_.contains(vector.name);
  breakdowns_in_a_row_ =
      mismatch && mismatch->is_breakdown && !is_known ? breakdowns_in_a_row_ + 1 : 0;
  std::string failure = is_known && !mismatch ? "it passes, but is listed as a known failure" : "";
  if (mismatch && !is_known) {
    failure = fmt::format("step {}: {}\n  covers   {}\n  catches  {}", mismatch->step + 1,
                          mismatch->detail, quote(fmt::to_string(fmt::join(vector.covers, " "))),
                          quote(vector.catches));
  }
  if (!failure.empty()) fmt::print("FAILED {}: {}\n", quote(vector.name), failure);
  (void)std::fflush(stdout);
  failures_ += failure.empty() ? 0 : 1;
  expected_failures_ += is_known && mismatch ? 1 : 0;
  outcomes_.push_back({vector.name, vector.level, failure, is_known && mismatch});
}

std::string Scorecard::summary() const {
  return fmt::format("conformance: {} passed, {} failed, {} skipped\n",
                     outcomes_.size() - failures_ - expected_failures_, failures_,
                     expected_failures_);
}

std::string Scorecard::junit() const {
  pugi::xml_document document;
  pugi::xml_node suite = document.append_child("testsuite");
  suite.append_attribute("name") = "tightwire conformance";
  suite.append_attribute("tests") = outcomes_.size();
  suite.append_attribute("failures") = failures_;
  suite.append_attribute("skipped") = expected_failures_;
  for (const Outcome& outcome : outcomes_) {
    pugi::xml_node test = suite.append_child("testcase");
    const std::string name = quote(outcome.name);
    test.append_attribute("classname") = outcome.level.c_str();
    test.append_attribute("name") = name.substr(1, name.size() - 2).c_str();
    if (!outcome.failure.empty()) test.append_child("failure").text() = outcome.failure.c_str();
    if (outcome.is_known_failure)
      test.append_child("skipped").append_attribute("message") = "a known failure";
  }
  std::ostringstream text;
  document.save(text);
  return text.str();
}

}  // namespace tightwire
