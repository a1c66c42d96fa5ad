#include "tools/init/framing_guess.hpp"

#include <algorithm>
#include <array>
#include <numeric>

namespace tightwire {
namespace {

constexpr std::size_t longest_header = 24;

/// For each payload, each candidate's score; no scores if the payload is no protobuf.
using Scores = std::vector<std::vector<std::size_t>>;

/// Every number that a header could hold: aligned ones first, and of those the widest.
std::vector<HeaderNumber> numbers_within(std::size_t header_size) {
  std::vector<HeaderNumber> all;
  for (const bool is_aligned : {true, false}) {
    for (const std::size_t size : {4U, 2U, 1U}) {
      for (std::size_t at = 0; at + size <= header_size; ++at) {
        if (((at & (size - 1)) == 0) != is_aligned) continue;
        all.push_back({at, size, false});
        if (size > 1) all.push_back({at, size, true});
      }
    }
  }
  return all;
}

bool overlap(const HeaderNumber& a, const HeaderNumber& b) {
  return a.at < b.at + b.size && b.at < a.at + a.size;
}

/// Takes the widest number that nearly always tells the size.
void find_length(FramingGuess& guess, std::span<const Bytes> payloads) {
  for (const HeaderNumber& number : numbers_within(guess.header_size)) {
    if (guess.length && guess.length->size >= number.size) continue;
    for (const bool includes_header : {false, true}) {
      const std::size_t agreeing = std::ranges::count_if(payloads, [&](Bytes payload) {
        return number.read(payload) == payload.size() - (includes_header ? 0 : guess.header_size);
      });
      if (20 * agreeing < 19 * payloads.size()) continue;
      guess.length = number;
      guess.length_includes_header = includes_header;
    }
  }
}

/// Gives each value of the guess's type the candidates that score best on its payloads.
FramingGuess with_cases(FramingGuess guess, std::span<const Bytes> payloads, const Scores& scores,
                        const MessageTypes& candidates) {
  std::map<std::uint64_t, std::vector<std::size_t>> groups;
  for (std::size_t i = 0; i < payloads.size(); ++i)
    groups[guess.type ? guess.type->read(payloads[i]) : 0].push_back(i);
  // A counter would explain anything, by giving each payload a case of its own.
  if (groups.size() > std::max<std::size_t>(2, payloads.size() / 4)) return guess;
  for (const auto& [value, members] : groups) {
    std::vector<std::size_t> sums(candidates.size());
    for (const std::size_t i : members) {
      for (std::size_t k = 0; k < scores[i].size(); ++k) sums[k] += scores[i][k];
    }
    const std::size_t best = std::ranges::max_element(sums) - sums.begin();
    const std::size_t fitting = std::ranges::count_if(
        members, [&](std::size_t i) { return !scores[i].empty() && scores[i][best] != 0; });
    if (4 * fitting < members.size()) continue;
    for (std::size_t k = 0; k < sums.size(); ++k) {
      if (sums[k] == sums[best]) guess.cases[value].push_back(candidates[k]);
    }
    guess.score += sums[best];
    guess.share += static_cast<double>(fitting) / static_cast<double>(payloads.size());
  }
  return guess;
}

/// Orders types that explain as much. More cases, or huge values, mean that the number takes in
/// another field; short of that, a wider one leaves out no byte of the type.
auto oddness_of(const FramingGuess& typed) {
  constexpr std::uint64_t largest_usual_type = 0x0FFF;
  const std::uint64_t largest = typed.cases.rbegin()->first;
  return std::tuple(typed.cases.size(), std::max(largest, largest_usual_type), ~typed.type->size,
                    largest);
}

FramingGuess guess_with_header(std::size_t header_size, std::span<const Bytes> all,
                               const MessageTypes& candidates, MessageReader& reader) {
  std::vector<Bytes> payloads;
  Scores scores;
  for (const Bytes payload : all) {
    if (payload.size() < header_size) continue;
    payloads.push_back(payload);
    scores.emplace_back();
    if (!is_protobuf(payload.subspan(header_size))) continue;
    for (const MessageType* type : candidates)
      scores.back().push_back(reader.score(*type, payload.subspan(header_size)));
  }
  if (payloads.empty() || 2 * payloads.size() < all.size()) return {};

  FramingGuess plain{header_size};
  find_length(plain, payloads);
  FramingGuess best = with_cases(plain, payloads, scores, candidates);
  const std::size_t untyped_score = best.score;
  const auto is_better = [&](const FramingGuess& typed) {
    if (typed.score != best.score) return typed.score > best.score;
    return oddness_of(typed) < oddness_of(best);
  };
  for (const HeaderNumber& number : numbers_within(header_size)) {
    if (plain.length && overlap(number, *plain.length)) continue;
    plain.type = number;
    FramingGuess typed = with_cases(plain, payloads, scores, candidates);
    if (typed.score > untyped_score && is_better(typed)) best = std::move(typed);
  }
  best.share *= static_cast<double>(payloads.size()) / static_cast<double>(all.size());
  return best;
}

/// The few sizes after which a sample of the payloads holds the most fields, shortest first. A
/// large schema makes a full try of each slow.
std::vector<std::size_t> likely_header_sizes(std::span<const Bytes> payloads,
                                             const MessageTypes& candidates,
                                             MessageReader& reader) {
  constexpr std::size_t most_sampled = 16;
  constexpr std::size_t most_sizes = 3;
  std::array<std::size_t, longest_header + 1> scores{};
  for (std::size_t i = 0; i < payloads.size(); i += payloads.size() / most_sampled | 1) {
    for (std::size_t size = 0; size < std::min(scores.size(), payloads[i].size()); ++size) {
      const Bytes body = payloads[i].subspan(size);
      if (!is_protobuf(body)) continue;
      std::size_t best = 0;
      for (const MessageType* type : candidates) best = std::max(best, reader.score(*type, body));
      scores[size] += best;
    }
  }
  std::vector<std::size_t> sizes(scores.size());
  std::iota(sizes.begin(), sizes.end(), 0);
  std::ranges::stable_sort(sizes, std::greater(), [&](std::size_t size) { return scores[size]; });
  sizes.resize(most_sizes);
  std::ranges::sort(sizes);
  return sizes;
}

}  // namespace

const MessageType* FramingGuess::message_of(Bytes payload) const {
  if (payload.size() < header_size) return nullptr;
  const auto found = cases.find(type ? type->read(payload) : 0);
  return found != cases.end() ? found->second.front() : nullptr;
}

FramingGuess guess_framing(std::span<const Bytes> payloads, const MessageTypes& candidates) {
  constexpr double least_share = 0.25;
  MessageReader reader;
  FramingGuess best;
  for (const std::size_t size : likely_header_sizes(payloads, candidates, reader)) {
    FramingGuess guess = guess_with_header(size, payloads, candidates, reader);
    if (guess.score > best.score && guess.share >= least_share) best = std::move(guess);
    if (size == 0 && best.share > 0.99) break;  // Bare messages.
  }
  const MessageTypes outermost = outermost_of(candidates);
  const auto is_inner = [&](const MessageType* type) {
    return std::ranges::find(outermost, type) == outermost.end();
  };
  for (auto& [value, tied] : best.cases) {
    if (!std::ranges::all_of(tied, is_inner)) std::erase_if(tied, is_inner);
  }
  return best;
}

}  // namespace tightwire
