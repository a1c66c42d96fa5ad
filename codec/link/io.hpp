#pragma once

// What a link needs from its caller. It owns no socket, clock or random source.

#include <chrono>

#include "codec/link/baselines.hpp"
#include "codec/transcode/transcoder.hpp"

namespace tightwire {

/// Since any fixed moment.
using Time = std::chrono::microseconds;

inline constexpr Time never = Time::max();

struct PacketSizes {
  static constexpr std::size_t least = 512;

  std::size_t shared = 1200;  ///< Of a packet that datagrams share, and of a fragment.
  std::size_t whole = 1452;   ///< A longer result is split.
};

/// Takes a link's results. The bytes last until the call returns, and it must not call a link.
class LinkOutput {
 public:
  virtual ~LinkOutput() = default;
  virtual void on_packet(Bytes packet) = 0;
  virtual void on_datagram(Bytes datagram) = 0;
};

/// What became of a packet.
enum class Verdict : std::uint8_t {
  accepted,
  malformed,
  failed_check,
  duplicate,
  late,
  undecodable,  ///< Its check held, but its baseline is gone or its body makes no sense.
  unknown_link,
};

/// Totals over all the links of a workspace.
struct LinkCounters {
  std::uint64_t raw_sent = 0;  ///< Datagrams that went raw in a direction that the plan models.
  std::uint64_t raw_received = 0;
  std::uint64_t packets_skipped = 0;    ///< Gaps in the received numbers.
  std::uint64_t packets_reordered = 0;  ///< Those that filled a gap.
  std::uint64_t queue_overflows = 0;    ///< Datagrams dropped while a link was opening.
  std::uint64_t round_trips = 0;
  Time round_trip_total{};
};

/// Scratch memory for all the links of one thread.
struct Workspace {
  explicit Workspace(InstructionSet set = best_instruction_set()) : transcoder(set) {}

  [[nodiscard]] FramePool& pool(Direction direction) noexcept {
    return pools[static_cast<std::size_t>(direction)];
  }

  Transcoder transcoder;
  std::array<FramePool, 2> pools;
  ByteBuffer packet, outgoing_body, incoming_body;
  LinkCounters counters;
};

/// One call on a link.
struct Io {
  Workspace& work;
  LinkOutput& output;
  Time now;
};

}  // namespace tightwire
