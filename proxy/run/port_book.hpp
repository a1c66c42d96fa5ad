#pragma once

#include <filesystem>

#include "codec/bits/siphash.hpp"
#include "codec/link/io.hpp"
#include "proxy/net/udp_socket.hpp"
#include "proxy/run/held_ports.hpp"

namespace tightwire {

/// Which of a listener's players has each upstream port. A port stays its player's for a while
/// after the session, and after a restart, so the game server sees nobody move or swap.
class PortBook {
 public:
  PortBook(HeldPorts& held, const Address& listener) : held_(held), name_(listener.text()) {}
  PortBook(const PortBook&) = delete;
  PortBook& operator=(const PortBook&) = delete;
  ~PortBook();

  /// Keeps the book in a mapped file that outlives a crash, and holds the ports that it lists for
  /// `span`. Call it first. Throws `std::system_error`.
  void keep_in(const std::filesystem::path& folder, Time span);

  /// The port that a player last had, if that is still held, or 0.
  [[nodiscard]] std::uint16_t port_of(const Key& player) { return held_.port_of(hash_of(player)); }
  [[nodiscard]] bool is_held(std::uint16_t port) { return held_.is_held(port); }

  void record(std::uint16_t port, const Key& player);

  /// The session has ended, and its port is held for `span`.
  void give_back(std::uint16_t port, const Key& player, Time span);

  /// Strikes out of the file the players whose ports are held no more.
  void forget_absent();

 private:
  struct Unmap {
    void operator()(std::uint64_t* players) const noexcept;
  };

  /// The file does not hold the token itself, which would let its reader take the player's place.
  [[nodiscard]] std::uint64_t hash_of(const Key& player) const noexcept {
    return siphash(player, 0, as_bytes(name_)) | 1;
  }
  void hold(std::uint16_t port, std::uint64_t player, Time span);

  HeldPorts& held_;
  std::string name_;
  std::filesystem::path file_;
  std::mutex mutex_;
  std::unique_ptr<std::uint64_t, Unmap> mapping_;
  std::span<std::uint64_t> players_;  ///< By port: a player's hash, or 0. Empty without a file.
  std::map<std::uint16_t, HeldPorts::Clock::time_point> absent_until_;
};

}  // namespace tightwire
