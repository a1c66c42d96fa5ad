#include <cfenv>
#include <deque>

#include "codec/include/tightwire/tightwire.hpp"
#include "codec/link/lone_server.hpp"
#include "codec/test/rig.hpp"

namespace tightwire::test {
namespace {

/// A socket whose other end is a server that sends each datagram back twice, in one packet.
struct EchoSocket final : LinkOutput {
  void send(Bytes packet) {
    last_sent = packet.size();
    now += 1ms;
    Io io{work, *this, now};
    server.receive(packet, io);
    for (const ByteBuffer& datagram : std::exchange(datagrams, {}))
      server.send(std::array<Bytes, 2>{datagram, datagram}, io);
  }
  int receive(std::span<std::uint8_t> buffer) {
    if (packets.empty()) return -1;
    const auto end = std::ranges::copy(packets.front(), buffer.begin()).out;
    packets.pop_front();
    return static_cast<int>(end - buffer.begin());
  }
  void on_packet(Bytes packet) override { packets.emplace_back(packet.begin(), packet.end()); }
  void on_datagram(Bytes bytes) override { datagrams.emplace_back(bytes.begin(), bytes.end()); }

  Game game{"syntax = 'proto3'; message M { string s = 1; float x = 2; }",
            "to_client.message = 'M'\nto_server.message = 'M'\nfields.M.x.step = 1", "M"};
  Workspace work;
  Time now{};
  LoneServer server{{}, {game.plan}, {}};
  std::deque<ByteBuffer> packets;
  std::vector<ByteBuffer> datagrams;
  std::size_t last_sent = 0;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(api)

BOOST_AUTO_TEST_CASE(a_client_carries_datagrams_with_its_own_plan_or_a_fetched_one) {
  for (const bool has_plan : {true, false}) {
    EchoSocket socket;
    Client client(socket, has_plan ? Bytes(socket.game.plan->file) : Bytes());
    const ByteBuffer message = encode(socket.game, "s: '" + std::string(100, 'x') + "'");
    for (const ByteBuffer& datagram : {ByteBuffer(), message, message, message, message}) {
      client.send(datagram);
      std::size_t arrivals = 0;
      for (; const auto got = client.receive(); ++arrivals) CHECK_SAME(*got, datagram);
      BOOST_TEST(arrivals == 2U);
    }
    client.send(message);
    BOOST_TEST(socket.last_sent < 20U);
  }
}

BOOST_AUTO_TEST_CASE(misuse_gets_a_status_and_loses_nothing) {
  EchoSocket echo;
  const TightwireSocket socket = Client::calls_on(echo);
  TightwireClient* client = nullptr;
  BOOST_TEST(tightwire_open(&client, nullptr, nullptr, 0) == TIGHTWIRE_BAD_ARGUMENT);
  BOOST_TEST(tightwire_open(&client, &socket, "junk", 4) == TIGHTWIRE_BAD_PLAN);
  BOOST_TEST_REQUIRE(tightwire_open(&client, &socket, nullptr, 0) == TIGHTWIRE_OK);
  BOOST_TEST(tightwire_patience(client, 0) == 1000);

  ByteBuffer buffer(TIGHTWIRE_MAX_DATAGRAM + 1);
  BOOST_TEST(tightwire_send(client, buffer.data(), buffer.size(), 0) == TIGHTWIRE_TOO_LONG);
  BOOST_TEST(tightwire_send(client, "hello", 5, 0) == TIGHTWIRE_OK);
  for (const std::size_t capacity : {0, 2, 4})
    BOOST_TEST(tightwire_receive(client, buffer.data(), capacity, 0) == TIGHTWIRE_SHORT_BUFFER);
  BOOST_TEST(tightwire_patience(client, 0) == 0);
  BOOST_TEST(tightwire_receive(client, buffer.data(), 5, 0) == 5);
  BOOST_TEST(as_text(Bytes(buffer).first(5)) == "hello");
  tightwire_close(client);
}

BOOST_AUTO_TEST_CASE(a_buffer_that_never_grows_loses_only_what_is_too_long) {
  EchoSocket echo;
  const TightwireSocket socket = Client::calls_on(echo);
  TightwireClient* client = nullptr;
  BOOST_TEST_REQUIRE(tightwire_open(&client, &socket, nullptr, 0) == TIGHTWIRE_OK);
  BOOST_TEST(tightwire_send(client, "too long", 8, 0) == TIGHTWIRE_OK);
  BOOST_TEST(tightwire_send(client, "fits", 4, 0) == TIGHTWIRE_OK);
  std::array<char, 4> buffer{};
  for (const int expected :
       std::array<int, 5>{TIGHTWIRE_SHORT_BUFFER, TIGHTWIRE_SHORT_BUFFER, 4, 4, TIGHTWIRE_EMPTY})
    BOOST_TEST(tightwire_receive(client, buffer.data(), buffer.size(), 0) == expected);
  tightwire_close(client);
}

BOOST_AUTO_TEST_CASE(the_games_rounding_mode_changes_no_value_and_is_kept) {
  EchoSocket socket;
  Client client(socket, socket.game.plan->file);
  const ByteBuffer sent = encode(socket.game, "x: 1.25");
  const ByteBuffer rounded = encode(socket.game, "x: 1");
  std::fesetround(FE_UPWARD);
  client.send(sent);
  const std::optional<Bytes> got = client.receive();
  const int mode = std::fegetround();
  std::fesetround(FE_TONEAREST);
  CHECK_SAME(got.value(), rounded);
  BOOST_TEST(mode == FE_UPWARD);
}

BOOST_AUTO_TEST_CASE(a_client_that_stops_reading_junk_says_not_to_wait) {
  EchoSocket socket;
  Client client(socket, {});
  socket.packets.assign(300, hex("0102"));
  BOOST_TEST(!client.receive());
  BOOST_TEST(client.patience().count() == 0);
  BOOST_TEST(!client.receive());
  BOOST_TEST(client.patience().count() > 0);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace tightwire::test
