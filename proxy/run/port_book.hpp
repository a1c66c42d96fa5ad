#pragma once

#include <filesystem>
#include <map>
#include <mutex>

#include "codec/bits/siphash.hpp"
#include "proxy/net/udp_socket.hpp"

namespace tightwire {

/// Which player has each upstream port, in a mapped file that outlives a crash. After a restart the
/// ports are held for their players for a while, so the game server sees nobody move.
class PortBook {
 public:
  /// Throws `std::system_error`, or `std::filesystem::filesystem_error`.
  explicit PortBook(std::filesystem::path file);
  PortBook(const PortBook&) = delete;
  PortBook& operator=(const PortBook&) = delete;
  ~PortBook();

  /// The port that a player had before the restart, or 0. It is given out once.
  [[nodiscard]] std::uint16_t claim(const Key& player);
  [[nodiscard]] bool is_held(std::uint16_t port);

  void record(std::uint16_t port, const Key& player);
  void erase(std::uint16_t port);

  /// Frees the ports of the players who have not come back.
  void release_held();

  /// Keeps the book as it is from now on, for the next run.
  void freeze();

 private:
  struct Unmap {
    void operator()(std::uint64_t* players) const noexcept;
  };

  std::filesystem::path file_;
  std::mutex mutex_;
  std::unique_ptr<std::uint64_t, Unmap> mapping_;
  std::span<std::uint64_t> players_;  ///< By port: a hash of the player's token, or 0.
  std::map<std::uint64_t, std::uint16_t> held_;
  bool is_frozen_ = false;
};

}  // namespace tightwire
