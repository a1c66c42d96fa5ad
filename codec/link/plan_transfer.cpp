#include "codec/link/plan_transfer.hpp"

namespace tightwire {
namespace {

using namespace std::chrono_literals;

/// Fits the smallest packets, with an opening in front.
constexpr std::size_t chunk_size = 400;
constexpr unsigned window = 32;
constexpr Time ask_again_after = 500ms;

/// A kind, the plan's id, and two words: for a request the first chunk and a bit for each that is
/// wanted from there on; for a chunk its index and the file's size.
constexpr std::size_t front_size = 17;

struct Front {
  std::uint64_t plan;
  std::uint32_t index, detail;
};

std::uint8_t* write_front(PieceKind kind, const Front& front, std::uint8_t* to) noexcept {
  *to = static_cast<std::uint8_t>(kind);
  return store_little(store_little(store_little(to + 1, front.plan, 8), front.index, 4),
                      front.detail, 4);
}

std::optional<Front> read_front(PieceKind kind, Bytes piece) noexcept {
  if (piece.size() < front_size || piece[0] != static_cast<std::uint8_t>(kind)) return std::nullopt;
  return Front{load<std::uint64_t>(&piece[1]), load<std::uint32_t>(&piece[9]),
               load<std::uint32_t>(&piece[13])};
}

std::size_t chunk_count(std::size_t file_size) noexcept {
  return (file_size + chunk_size - 1) / chunk_size;
}

}  // namespace

std::size_t chunk_allowance(const Plan& plan) noexcept {
  return 4 * (chunk_count(plan.file.size()) + window);
}

void answer_plan_request(Bytes request, const Plan& plan, std::size_t& allowance, Channel& channel,
                         Io& io) {
  const std::optional<Front> front = read_front(PieceKind::plan_request, request);
  if (!front || front->plan != plan.id) return;
  for (std::size_t i = 0; i < window && allowance != 0; ++i) {
    const std::size_t index = front->index + i;
    if ((front->detail >> i & 1) == 0 || index >= chunk_count(plan.file.size())) continue;
    const Bytes rest = Bytes(plan.file).subspan(index * chunk_size);
    std::array<std::uint8_t, front_size + chunk_size> piece{};
    const Front answer{plan.id, static_cast<std::uint32_t>(index),
                       static_cast<std::uint32_t>(plan.file.size())};
    channel.send_body(
        {piece.data(), copy_bytes(write_front(PieceKind::plan_chunk, answer, piece.data()),
                                  rest.first(std::min(rest.size(), chunk_size)))},
        io);
    --allowance;
  }
}

void PlanFetch::poll(Channel& channel, Io& io) {
  if (io.now < ask_at_) return;
  ask_at_ = io.now + ask_again_after;
  awaited_ = ~received_;
  std::array<std::uint8_t, front_size> piece{};
  write_front(PieceKind::plan_request, {id_, static_cast<std::uint32_t>(first_missing_), awaited_},
              piece.data());
  channel.send_body(piece, io);
}

std::shared_ptr<const Plan> PlanFetch::take(Bytes chunk, Time now) {
  const std::optional<Front> front = read_front(PieceKind::plan_chunk, chunk);
  if (!front || front->plan != id_ || ask_at_ == never || front->detail > max_plan_size)
    return nullptr;
  const Bytes content = chunk.subspan(front_size);
  const std::size_t offset = front->index * chunk_size;
  const std::size_t place = front->index - first_missing_;
  if ((size_ != 0 && front->detail != size_) || place >= window || offset >= front->detail ||
      content.size() != std::min(chunk_size, front->detail - offset)) {
    return nullptr;
  }
  size_ = front->detail;
  file_.resize(std::max(file_.size(), offset + content.size()));
  copy_bytes(&file_[offset], content);
  received_ |= 1U << place;
  // The last chunk asked for ends a round, whatever was lost before it.
  if (awaited_ >> place == 1 || front->index + std::size_t{1} == chunk_count(size_)) ask_at_ = now;
  for (; (received_ & 1) != 0; received_ >>= 1, awaited_ >>= 1) ++first_missing_;
  if (first_missing_ < chunk_count(size_)) return nullptr;

  ask_at_ = never;
  try {
    std::shared_ptr<const Plan> plan = Plan::load(file_);
    return plan->id == id_ ? plan : nullptr;
  } catch (const PlanError&) {
    return nullptr;
  }
}

}  // namespace tightwire
