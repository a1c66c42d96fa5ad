#pragma once

// The game itself. It speaks plain protobuf and knows nothing of what carries it.

#include <string>
#include <vector>

namespace arena {

inline constexpr int ticks_per_second = 30;

class Server {
 public:
  explicit Server(unsigned seed);

  /// Players are numbered from 0, and join with their first input.
  void take_input(std::size_t player, const std::string& datagram);
  void step();
  [[nodiscard]] std::string snapshot_for(std::size_t player) const;

 private:
  struct Body {
    std::string name;
    double x = 0, y = 0, z = 0;
    double vx = 0, vy = 0, vz = 0;
    double heading = 0, lean = 0;
    double throttle = 0, steer = 0;
    unsigned touches = 0;
  };

  static void collide(Body& craft, Body& other, bool is_ball);

  unsigned seed_;
  unsigned tick_ = 0;
  std::vector<Body> bodies_;  ///< The ball, and then each player's craft.
};

/// Chases the ball.
class Bot {
 public:
  explicit Bot(std::string name) : name_(std::move(name)) {}

  /// The input that answers a snapshot. An empty one gives the first input.
  [[nodiscard]] std::string answer(const std::string& datagram);

 private:
  std::string name_;
  unsigned sequence_ = 0;
};

}  // namespace arena
