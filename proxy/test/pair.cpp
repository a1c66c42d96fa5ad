#include "proxy/test/pair.hpp"

#include <poll.h>

#include "codec/bits/varint.hpp"

namespace tightwire::test {

Flags operator+(Flags front, const Flags& back) {
  front.insert(front.end(), back.begin(), back.end());
  return front;
}

std::pair<int, std::string> run(const Flags& command, const Flags& environment) {
  ChildProcess process(command, {true, environment});
  const int status = process.wait(after(5min)).value_or(-1);
  return {status, process.output};
}

Game numbered_game(const std::string& rules) {
  return {"syntax = 'proto3'; message M { uint32 n = 1; string s = 2; float x = 3; }",
          "to_client.message = 'M'\nto_server.message = 'M'\n[fields.M]\n" + rules, "M"};
}

Pair::Pair(Game given)
    : game(std::move(given)),
      plan(folder.write("game.plan", as_text(game.plan->file))),
      server(new_player()) {}

void Pair::start(const Flags& serve_flags, const Flags& connect_flags) {
  start_serve(serve_flags);
  start_connect(Flags{"--plan", plan} + connect_flags);
}

void Pair::start_serve(const Flags& flags, const Flags& wrapper) {
  const bool has_upstream = std::ranges::count(flags, "--upstream") != 0;
  serve.emplace(wrapper + Flags{program, "serve", "--plan", plan} +
                    (has_upstream ? Flags{} : Flags{"--upstream", server->address().text()}) +
                    flags,
                serve_address, folder / "serve");
}

void Pair::start_connect(const Flags& flags, std::optional<Address> upstream) {
  connect.emplace(
      Flags{program, "connect", "--upstream", upstream.value_or(serve_address).text()} + flags,
      free_address(), folder / "connect");
}

void Pair::start_relay() {
  relay_address = free_address();
  const std::string file = BINARY_DIR "/tightwire-relay";
  relay.emplace(Flags{file, "--plan", plan, "--listen", relay_address.text(), "--upstream",
                      serve_address.text()},
                ChildProcess::Options{true});
  await_listener(*relay, relay_address.port);
}

ByteBuffer Pair::numbered(std::size_t n) const {
  std::array<std::uint8_t, 12> front{0x08};
  return ByteBuffer(front.data(), write_varint(&front[1], n)) +
         as_bytes("\x12\x20the same thirty-two bytes, again");
}

Address Pair::round_trip(const GameSocket& player, const Address& to, std::size_t n) const {
  player.send(to, numbered(n));
  const auto there = server->receive();
  BOOST_REQUIRE(there && there->bytes == numbered(n));
  server->send(there->from, numbered(n + 1));
  const auto back = player.receive();
  BOOST_REQUIRE(back && back->bytes == numbered(n + 1));
  BOOST_REQUIRE_EQUAL(back->from.text(), to.text());
  return there->from;
}

Address Pair::recover(const GameSocket& player, std::chrono::milliseconds within) const {
  BOOST_REQUIRE(eventually(
      [&] { return player.send(entrance(), numbered(9)), server->receive(30ms).has_value(); },
      within));
  while (server->receive(50ms)) {
  }
  return round_trip(player);
}

Middlebox::Middlebox(const Address& upstream, double loss)
    : thread_([=, this] { run(upstream, loss); }) {}

Middlebox::~Middlebox() {
  must_stop_ = true;
  thread_.join();
}

std::vector<ByteBuffer> Middlebox::seen_going_up() {
  const std::lock_guard lock(mutex_);
  return seen_;
}

void Middlebox::run(const Address& upstream, double loss) {
  Choices choices(1);
  const auto passes = [&] { return static_cast<double>(choices.below(1000)) >= 1000 * loss; };
  std::map<Address, GameSocket> outside;
  while (!must_stop_) {
    std::vector<pollfd> sockets{{inside.socket().descriptor(), POLLIN, 0}};
    for (const auto& entry : outside)
      sockets.push_back({entry.second.socket().descriptor(), POLLIN, 0});
    poll(sockets.data(), sockets.size(), 5);
    if (must_rebind_.exchange(false)) {
      for (auto& entry : outside) entry.second = new_player();
    }
    if (must_repeat_.exchange(false)) {
      for (const ByteBuffer& packet : seen_going_up())
        outside.begin()->second.send(upstream, packet);
    }
    while (const auto packet = inside.receive(0ms)) {
      if (!outside.contains(packet->from)) outside.emplace(packet->from, new_player());
      if (passes()) outside.at(packet->from).send(upstream, packet->bytes);
      const std::lock_guard lock(mutex_);
      seen_.push_back(packet->bytes);
    }
    for (const auto& [client, socket] : outside) {
      while (const auto packet = socket.receive(0ms)) {
        if (passes()) inside.send(client, packet->bytes);
      }
    }
  }
}

}  // namespace tightwire::test
