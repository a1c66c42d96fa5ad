#pragma once

#include <map>

#include "codec/link/io.hpp"
#include "codec/simulate/error_log.hpp"

namespace tightwire {

/// What IPv4 and UDP add to each packet.
inline constexpr double ip_and_udp_bytes = 28;

/// `part / whole`, or 0 of nothing.
[[nodiscard]] constexpr double ratio(double part, double whole) noexcept {
  return whole > 0 ? part / whole : 0;
}

/// Packets and the sum of their UDP payloads.
struct Volume {
  [[nodiscard]] double with_headers() const noexcept { return bytes + ip_and_udp_bytes * packets; }
  Volume& operator+=(const Volume& other) noexcept {
    packets += other.packets;
    bytes += other.bytes;
    return *this;
  }

  double packets = 0;
  double bytes = 0;
};

/// The same traffic as the game sends it, as the link does, and as zstd would.
struct Traffic {
  Volume raw, wire, zstd;
};

struct FieldCost {
  enum class Kind : std::uint8_t { lossy, exact, overhead };

  std::string name;
  Kind kind = Kind::overhead;
  double bits = 0;  ///< Over the whole capture.
  std::size_t escapes = 0;
  double escaped_bytes = 0;
  std::optional<ErrorLog::Entry> error;
};

/// What a capture costs on a link.
struct Analysis {
  struct Conditions {
    Time round_trip = std::chrono::milliseconds(100);
    double loss = 0;
    /// A direction that the capture lacks is truly silent. Otherwise the game is taken to answer
    /// each datagram, and acknowledgements ride on those answers.
    bool is_one_way = false;
  };

  [[nodiscard]] const Traffic& going(Direction direction) const noexcept {
    return directions[static_cast<std::size_t>(direction)];
  }
  /// The sum of the directions in which the game sent something.
  [[nodiscard]] Traffic total() const noexcept;
  /// The mean rate of one player, with IP and UDP headers.
  [[nodiscard]] double kbit_per_second(const Volume& volume) const noexcept {
    return ratio(volume.with_headers() * 8 / 1000, player_seconds);
  }

  std::string capture;
  std::uint64_t plan_id = 0;
  Conditions conditions;
  bool is_trained = false;
  bool is_trained_on_capture = false;
  std::size_t players = 0;
  double player_seconds = 0;
  std::array<Traffic, 2> directions;
  std::map<std::int64_t, Traffic> by_second;  ///< From the first datagram; without zstd.
  std::vector<FieldCost> fields;              ///< Dearest first. They add up to `total().wire`.
  double opaque_bytes = 0;                    ///< Of the game's bytes, those the plan cannot read.
  double random_bytes = 0;                    ///< Those that look encrypted or compressed.
};

/// Streams a capture through one simulated link for each client. Throws an `InputError`.
[[nodiscard]] Analysis analyze(const std::shared_ptr<const Plan>& plan, const std::string& capture,
                               Analysis::Conditions conditions);

}  // namespace tightwire
