#include "tools/demo/arena.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "tools/demo/arena.pb.h"

namespace arena {
namespace {

constexpr double half_width = 30;
constexpr double reach = 2;
constexpr double dt = 1.0 / ticks_per_second;

void bounce(double& position, double& velocity, double low, double high) {
  if (position < low || position > high) velocity *= -0.7;
  position = std::clamp(position, low, high);
}

void set(Vector& vector, double x, double y, double z) {
  vector.set_x(static_cast<float>(x));
  vector.set_y(static_cast<float>(y));
  vector.set_z(static_cast<float>(z));
}

}  // namespace

Server::Server(unsigned seed)
    : seed_(seed), bodies_{{.name = "ball", .z = 8, .vx = 3.0 * seed, .vy = -4}} {}

void Server::take_input(std::size_t player, const std::string& datagram) {
  Input input;
  if (!input.ParseFromString(datagram)) return;
  while (bodies_.size() < player + 2) {
    const double angle = 2.4 * static_cast<double>(bodies_.size() + seed_);
    bodies_.push_back({.x = 22 * std::cos(angle), .y = 22 * std::sin(angle), .heading = angle * 3});
  }
  Body& craft = bodies_[player + 1];
  craft.name = input.name();
  craft.throttle = std::clamp<double>(input.throttle(), -1, 1);
  craft.steer = std::clamp<double>(input.steer(), -1, 1);
}

void Server::collide(Body& craft, Body& other, bool is_ball) {
  const double distance = std::hypot(other.x - craft.x, other.y - craft.y);
  if (distance >= reach || distance == 0 || other.z >= reach) return;
  const double nx = (other.x - craft.x) / distance;
  const double ny = (other.y - craft.y) / distance;
  const double closing = (craft.vx - other.vx) * nx + (craft.vy - other.vy) * ny;
  if (closing <= 0) return;
  const double given = closing * (is_ball ? 1.6 : 0.9);
  const double taken = closing * (is_ball ? 0.2 : 0.9);
  other.vx += given * nx;
  other.vy += given * ny;
  other.vz += is_ball ? closing * 0.6 : 0;
  craft.vx -= taken * nx;
  craft.vy -= taken * ny;
  craft.touches += is_ball ? 1 : 0;
}

void Server::step() {
  ++tick_;
  for (std::size_t i = 0; i < bodies_.size(); ++i) {
    Body& body = bodies_[i];
    const double drag = i == 0 ? 0.1 : 0.9;
    body.heading += (i == 0 ? body.vx : 2.5 * body.steer) * dt;
    body.lean += (i == 0 ? body.vy : 4 * (-0.3 * body.steer - body.lean)) * dt;
    body.vx += (12 * body.throttle * std::cos(body.heading) - drag * body.vx) * dt;
    body.vy += (12 * body.throttle * std::sin(body.heading) - drag * body.vy) * dt;
    body.vz -= i == 0 ? 9.81 * dt : 0;
    bounce(body.x += body.vx * dt, body.vx, -half_width, half_width);
    bounce(body.y += body.vy * dt, body.vy, -half_width, half_width);
    bounce(body.z += body.vz * dt, body.vz, 0, half_width);
    for (std::size_t other = 0; other < i; ++other) collide(body, bodies_[other], other == 0);
  }
}

std::string Server::snapshot_for(std::size_t player) const {
  Snapshot snapshot;
  snapshot.set_tick(tick_);
  snapshot.set_your_id(static_cast<std::uint32_t>(player + 2));
  for (const Body& body : bodies_) {
    arena::Body& out = *snapshot.add_bodies();
    out.set_id(static_cast<std::uint32_t>(snapshot.bodies_size()));
    out.set_name(body.name);
    set(*out.mutable_position(), body.x, body.y, body.z);
    set(*out.mutable_velocity(), body.vx, body.vy, body.vz);
    Quaternion& rotation = *out.mutable_rotation();
    rotation.set_x(static_cast<float>(std::cos(body.heading / 2) * std::sin(body.lean / 2)));
    rotation.set_y(static_cast<float>(std::sin(body.heading / 2) * std::sin(body.lean / 2)));
    rotation.set_z(static_cast<float>(std::sin(body.heading / 2) * std::cos(body.lean / 2)));
    rotation.set_w(static_cast<float>(std::cos(body.heading / 2) * std::cos(body.lean / 2)));
    out.set_touches(body.touches);
  }
  return snapshot.SerializeAsString();
}

std::string Bot::answer(const std::string& datagram) {
  Input input;
  input.set_sequence(++sequence_);
  input.set_name(name_);
  Snapshot snapshot;
  if (snapshot.ParseFromString(datagram) && snapshot.your_id() >= 2 &&
      static_cast<int>(snapshot.your_id()) <= snapshot.bodies_size()) {
    const Body& self = snapshot.bodies(static_cast<int>(snapshot.your_id()) - 1);
    const Vector& ball = snapshot.bodies(0).position();
    const double heading = 2 * std::atan2(self.rotation().z(), self.rotation().w());
    const double turn = std::remainder(
        std::atan2(ball.y() - self.position().y(), ball.x() - self.position().x()) - heading,
        2 * std::numbers::pi);
    input.set_steer(static_cast<float>(std::clamp(1.5 * turn, -1.0, 1.0)));
    input.set_throttle(static_cast<float>(std::min(1.0, 0.4 + std::cos(turn))));
  }
  return input.SerializeAsString();
}

}  // namespace arena
