#include "codec/link/reassembly.hpp"

#include <algorithm>

namespace tightwire {

const Reassembly::Body* Reassembly::add(Bytes piece, const Header& header,
                                        const ReceiveWindow& window) {
  const SequenceNumber first = header.sequence - piece[1];
  const std::size_t count = piece[2];
  const Bytes part = piece.subspan(fragment_header_size);
  while (!waiting_.empty() && (waiting_bytes_ + part.size() > max_waiting_bytes ||
                               window.is_late(waiting_[0].first + waiting_[0].count - 1))) {
    remove(0, 1);
  }
  Fragment fragment{header.sequence, first, count, header.width, {}};
  if (!spare_.empty()) {
    fragment.bytes = std::move(spare_.back());
    spare_.pop_back();
  }
  fragment.bytes.assign(part.begin(), part.end());
  waiting_bytes_ += part.size();
  waiting_.insert(std::ranges::lower_bound(waiting_, header.sequence, {}, &Fragment::number),
                  std::move(fragment));

  const auto start = static_cast<std::size_t>(
      std::ranges::lower_bound(waiting_, first, {}, &Fragment::number) - waiting_.begin());
  if (waiting_.size() - start < count || waiting_[start + count - 1].number != first + count - 1)
    return nullptr;
  body_.first = first;
  body_.count = count;
  body_.width = waiting_[start].width;
  body_.bytes.clear();
  bool agrees = true;
  for (const Fragment& each : std::span(waiting_).subspan(start, count)) {
    agrees &= each.first == first && each.count == count &&
              body_.bytes.size() + each.bytes.size() <= max_body_size;
    if (agrees) body_.bytes.insert(body_.bytes.end(), each.bytes.begin(), each.bytes.end());
  }
  remove(start, count);
  return agrees ? &body_ : nullptr;
}

void Reassembly::remove(std::size_t first, std::size_t count) {
  constexpr std::size_t most_spares = 64;
  const auto begin = waiting_.begin() + static_cast<std::ptrdiff_t>(first);
  for (Fragment& each : std::span(begin, count)) {
    waiting_bytes_ -= each.bytes.size();
    if (spare_.size() < most_spares && each.bytes.capacity() <= largest_spare)
      spare_.push_back(std::move(each.bytes));
  }
  waiting_.erase(begin, begin + static_cast<std::ptrdiff_t>(count));
}

}  // namespace tightwire
