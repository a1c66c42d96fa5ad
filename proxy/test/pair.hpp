#pragma once

#include <fmt/format.h>

#include <csignal>
#include <thread>

#include "codec/test/rig.hpp"
#include "tools/stage/game_socket.hpp"
#include "tools/stage/stage.hpp"

namespace tightwire::test {

using Flags = std::vector<std::string>;

/// `TIGHTWIRE` names another build to test, such as one with a sanitizer.
inline const char* const other_build = std::getenv("TIGHTWIRE");  // NOLINT(concurrency-mt-unsafe)
inline const std::string program = other_build != nullptr ? other_build : BINARY_DIR "/tightwire";

/// A sanitizer holds on to freed memory.
#ifdef NDEBUG
inline const bool is_sanitized = other_build != nullptr;
#else
inline constexpr bool is_sanitized = true;
#endif

Flags operator+(Flags front, const Flags& back);

/// Runs a command to its end, and returns its status and all its output.
std::pair<int, std::string> run(const Flags& command, const Flags& environment = {});

Game numbered_game(const std::string& rules = "");

/// A game server, and the real proxies in front of it.
struct Pair {
  explicit Pair(Game game = numbered_game());

  void start(const Flags& serve_flags = {}, const Flags& connect_flags = {});
  void start_serve(const Flags& flags = {}, const Flags& wrapper = {});
  void start_connect(const Flags& flags = {}, std::optional<Address> upstream = {});

  /// The one-player relay, in place of `connect`.
  void start_relay();

  ByteBuffer numbered(std::size_t n) const;

  /// Sends a datagram to `to` and an answer back, and returns who the server took it to be from.
  Address round_trip(const GameSocket& player, const Address& to, std::size_t n = 1) const;
  Address round_trip(const GameSocket& player, std::size_t n = 1) const {
    return round_trip(player, entrance(), n);
  }

  /// The same, but it sends until one gets through.
  Address recover(const GameSocket& player, std::chrono::milliseconds within = 5s) const;

  /// Where players send to.
  Address entrance() const { return relay ? relay_address : connect->listen; }

  Game game;
  TemporaryFolder folder;
  std::string plan;
  std::optional<GameSocket> server;
  Address serve_address = free_address();
  std::optional<RunningProxy> serve, connect;
  Address relay_address;
  std::optional<ChildProcess> relay;
};

inline GameSocket new_player(const std::string& host = "127.0.0.1") {
  return GameSocket(address_of(host));
}

/// Stands between clients and an upstream, as a NAT that may lose packets.
class Middlebox {
 public:
  explicit Middlebox(const Address& upstream, double loss = 0);
  ~Middlebox();

  /// Gives the clients new outside addresses.
  void rebind() { must_rebind_ = true; }
  /// Repeats all that went up, from the first client's outside address.
  void send_again() { must_repeat_ = true; }
  std::vector<ByteBuffer> seen_going_up();

  const GameSocket inside = new_player();

 private:
  void run(const Address& upstream, double loss);

  std::mutex mutex_;
  std::vector<ByteBuffer> seen_;
  std::atomic<bool> must_rebind_ = false, must_repeat_ = false, must_stop_ = false;
  std::thread thread_;
};

}  // namespace tightwire::test
