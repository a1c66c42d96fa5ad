#pragma once

#include <map>

#include "codec/link/io.hpp"

namespace tightwire {

/// The first ones are those of `Verdict`, in its order.
enum class Drop : std::uint8_t {
  malformed = static_cast<std::uint8_t>(Verdict::malformed),
  failed_check,
  duplicate,
  late,
  undecodable,
  unknown_link,
  session_limit,
  address_limit,
  handshake_rate,
  no_socket,
  draining,
  too_large,
  send_failed,
  receive_overflow,
  memory_limit,
};

/// By `Drop`.
inline constexpr std::array<std::string_view, 16> drop_names{"",
                                                             "malformed",
                                                             "failed_check",
                                                             "duplicate",
                                                             "late",
                                                             "undecodable",
                                                             "unknown_link",
                                                             "session_limit",
                                                             "address_limit",
                                                             "handshake_rate",
                                                             "no_socket",
                                                             "draining",
                                                             "too_large",
                                                             "send_failed",
                                                             "receive_overflow",
                                                             "memory_limit"};

static_assert(Drop::unknown_link == static_cast<Drop>(Verdict::unknown_link));
static_assert(drop_names[static_cast<std::size_t>(Drop::memory_limit)] == "memory_limit");

struct Tally {
  void add(Bytes bytes) noexcept {
    count += 1;
    size += bytes.size();
  }

  std::uint64_t count = 0;
  std::uint64_t size = 0;
};

/// One worker's totals.
struct Counters final : EscapeObserver {
  void on_escape(const Node& /*node*/, const BoundCodec& codec) override { ++escapes[codec.name]; }

  [[nodiscard]] std::uint64_t& dropped(Drop reason) noexcept {
    return drops[static_cast<std::size_t>(reason)];
  }
  [[nodiscard]] Tally& datagrams(Direction direction) noexcept {
    return game[static_cast<std::size_t>(direction)];
  }
  [[nodiscard]] Tally& packets(Direction direction) noexcept {
    return wire[static_cast<std::size_t>(direction)];
  }
  [[nodiscard]] Tally& relayed(Direction direction) noexcept {
    return plain[static_cast<std::size_t>(direction)];
  }

  std::array<Tally, 2> game{}, wire{}, plain{};
  std::array<std::uint64_t, drop_names.size()> drops{};
  std::uint64_t sessions = 0;
  std::uint64_t sessions_opened = 0;
  std::uint64_t sessions_moved = 0;
  std::uint64_t raw_links = 0;
  std::map<std::string, std::uint64_t> escapes;  ///< By field.
  LinkCounters links;
};

}  // namespace tightwire
