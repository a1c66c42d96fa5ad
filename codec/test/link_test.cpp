#include <fmt/format.h>
#include <sodium.h>

#include "codec/test/rig.hpp"

namespace tightwire::test {
namespace {

constexpr Direction down = Direction::to_client;
constexpr Direction up = Direction::to_server;

const std::string counter = "message M { uint32 n = 1; fixed64 a = 2; string s = 3; }";

struct Fixture {
  explicit Fixture(const std::optional<PlanList>& client_plans = {})
      : link(client_plans.value_or(PlanList{game.plan}), {game.plan}, work) {
    link.on_datagram = [&](Direction direction, Bytes datagram) {
      if (!datagram.empty())
        (direction == down ? got : got_by_server).emplace_back(datagram.begin(), datagram.end());
    };
  }

  ByteBuffer numbered(int n) const {
    return encode(game, fmt::format(R"(n: {} a: 1234567890123 s: "the same each time")", n));
  }

  /// Sends a numbered datagram down, and gives its packet to the caller and not to the network.
  ByteBuffer hold(int n) {
    ByteBuffer held;
    link.on_packet = [&](Direction, Bytes packet) {
      return held.assign(packet.begin(), packet.end()), false;
    };
    link.send(down, numbered(n));
    link.on_packet = nullptr;
    return held;
  }

  void play(int first, int last) {
    for (int n = first; n <= last; ++n) {
      link.send(down, numbered(n));
      link.send(up, Bytes());
      link.advance(20ms);
    }
    link.advance(link.network.round_trip);
  }

  Game game = game_of(counter);
  Workspace work;
  Simulation link;
  std::vector<ByteBuffer> got, got_by_server;
};

struct Open : Fixture {
  Open() { link.open(); }
};

}  // namespace

BOOST_AUTO_TEST_SUITE(links)

BOOST_AUTO_TEST_CASE(siphash_agrees_with_libsodium) {
  Choices choices(1);
  for (std::size_t size = 0; size < 40; ++size) {
    const ByteBuffer key = choices.bytes(16);
    const ByteBuffer input = choices.bytes(8 + size);
    std::array<std::uint8_t, 8> expected{};
    crypto_shorthash(expected.data(), input.data(), input.size(), key.data());
    BOOST_TEST(siphash(load<Key>(key.data()), load<std::uint64_t>(input.data()),
                       Bytes(input).subspan(8)) == load<std::uint64_t>(expected.data()));
  }
}

BOOST_FIXTURE_TEST_CASE(opening_costs_one_round_trip_and_keeps_the_order, Fixture) {
  for (int n = 1; n <= 3; ++n) link.send(up, numbered(n));
  link.advance(149ms);
  BOOST_TEST(got_by_server.empty());
  link.advance(1ms);
  BOOST_TEST((got_by_server == std::vector{numbered(1), numbered(2), numbered(3)}));
}

BOOST_AUTO_TEST_CASE(the_link_opens_whichever_handshake_packet_is_lost) {
  for (int lost = 0; lost < 4; ++lost) {
    Fixture f;
    int count = 0;
    f.link.on_packet = [&](Direction, Bytes) { return count++ != lost; };
    f.link.send(up, f.numbered(1));
    f.link.advance(1s);
    f.play(2, 2);
    BOOST_TEST((f.got == std::vector(1, f.numbered(2))));
    BOOST_TEST(f.got_by_server.size() == (lost == 2 ? 0U : 1U));
  }
}

BOOST_FIXTURE_TEST_CASE(the_queue_is_bounded_while_the_link_opens, Fixture) {
  for (int n = 1; n <= 3000; ++n) link.send(up, numbered(n));
  link.advance(1s);
  BOOST_TEST(got_by_server.size() == 1024U);
  CHECK_SAME(got_by_server.back(), numbered(3000));
  BOOST_TEST(work.counters.queue_overflows == 3000U - 1024);
}

BOOST_AUTO_TEST_CASE(ends_whose_plans_differ_go_raw_then_fetch_and_switch_with_no_gap) {
  for (const PlanList& stale : {PlanList{}, PlanList{game_of("message M { float x = 1; }").plan}}) {
    Fixture f(stale);
    f.link.send(up, Bytes());
    f.link.advance(150ms);
    BOOST_TEST(f.link.client().welcome()->cookie.plan == 0U);
    f.play(1, 300);
    BOOST_REQUIRE_EQUAL(f.got.size(), 300U);
    for (int n = 1; n <= 300; ++n) BOOST_REQUIRE(f.got[n - 1] == f.numbered(n));
    BOOST_TEST(f.link.client().welcome()->cookie.plan == f.game.plan->id);
    BOOST_TEST(f.hold(301).size() < 10U);
  }
}

BOOST_FIXTURE_TEST_CASE(lost_baseline_costs_no_later_datagram, Open) {
  play(90, 99);
  hold(100);
  play(101, 101);
  CHECK_SAME(got.back(), numbered(101));
  BOOST_TEST(got.size() == 11U);
}

BOOST_FIXTURE_TEST_CASE(a_packet_64_late_is_delivered_once_and_a_later_one_not, Open) {
  play(1, 20);
  const ByteBuffer too_late = hold(21);
  const ByteBuffer late = hold(22);
  for (int n = 23; n <= 86; ++n) {
    link.deliver(down, hold(n));
    link.send(up, Bytes());
    link.advance(60ms);
  }
  BOOST_TEST((link.deliver(down, late) == Verdict::accepted));
  CHECK_SAME(got.back(), numbered(22));
  BOOST_TEST((link.deliver(down, late) == Verdict::duplicate));
  BOOST_TEST((link.deliver(down, too_late) != Verdict::accepted));
  BOOST_TEST(got.size() == 85U);
}

BOOST_FIXTURE_TEST_CASE(numbers_that_cross_the_wrap_out_of_order_arrive_right, Open) {
  for (int n = 1; n < 600; n += 4) {
    const std::array packets{hold(n), hold(n + 1), hold(n + 2), hold(n + 3)};
    for (const int i : {0, 2, 1, 3}) {
      link.deliver(down, packets[i]);
      BOOST_REQUIRE(got.back() == numbered(n + i));
    }
    link.send(up, Bytes());
    link.advance(60ms);
  }
}

BOOST_FIXTURE_TEST_CASE(an_outage_longer_than_the_sequence_space_ends_at_once, Open) {
  play(1, 10);
  const ByteBuffer lost = numbered(11);
  link.network.loss = 1;
  for (int n = 0; n < 70000; ++n) link.send(down, lost);
  link.network.loss = 0;
  play(12, 40);
  BOOST_TEST(got.size() == 10U + 29);
  CHECK_SAME(got[10], numbered(12));
  BOOST_TEST(hold(41).size() < 10U);
}

BOOST_FIXTURE_TEST_CASE(no_damaged_packet_is_delivered, Open) {
  play(1, 10);
  const ByteBuffer packet = hold(11);
  for (std::size_t bit = 0; bit < 8 * packet.size(); ++bit) {
    ByteBuffer damaged = packet;
    damaged[bit / 8] ^= static_cast<std::uint8_t>(1 << bit % 8);
    BOOST_TEST((link.deliver(down, damaged) != Verdict::accepted));
    BOOST_TEST((link.deliver(down, Bytes(packet).first(bit / 8)) != Verdict::accepted));
  }
  BOOST_TEST(got.size() == 10U);
}

BOOST_FIXTURE_TEST_CASE(guessing_moves_both_ends_to_wide_checks, Open) {
  play(1, 10);
  const ByteBuffer narrow = hold(11);
  Choices choices(1);
  for (int guess = 0; guess < 2000; ++guess) link.deliver(down, hex("20") + choices.bytes(8));
  BOOST_TEST((link.deliver(down, narrow) == Verdict::failed_check));
  link.advance(200ms);
  BOOST_TEST(has_marker(hold(12), Marker::wide));
  play(13, 20);
  BOOST_TEST(got.size() == 18U);
}

BOOST_FIXTURE_TEST_CASE(a_lost_demand_for_wide_checks_is_made_again, Open) {
  link.network.loss = 1;
  for (int guess = 0; guess < 1100; ++guess) link.deliver(up, hex("20 000000"));
  link.advance(1500ms);
  link.network.loss = 0;
  for (int n = 1; n <= 4; ++n) {
    link.send(up, numbered(n));
    link.advance(1200ms);
  }
  BOOST_TEST(got_by_server.size() >= 3U);
}

BOOST_FIXTURE_TEST_CASE(a_client_that_outruns_its_echoes_reopens_after_a_restart, Open) {
  link.network.round_trip = 150ms;
  link.restart(down);
  const ByteBuffer datagram = numbered(1);
  for (int tick = 0; tick < 2000; ++tick) {
    link.send(up, datagram);
    link.advance(2ms);
  }
  BOOST_TEST(got_by_server.size() > 750U);
}

BOOST_FIXTURE_TEST_CASE(a_client_that_sleeps_while_it_opens_keeps_its_queue, Fixture) {
  link.send(up, numbered(1));
  link.advance(60ms);
  for (const Direction end : both_directions) link.jump_clock(end, 11s);
  link.advance(1s);
  BOOST_TEST(got_by_server.size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_datagram_that_rounds_to_nothing_costs_no_other_in_its_packet) {
  std::string fields;
  std::string rules;
  std::string full;
  for (int i = 1; i <= 24; ++i) {
    fields += fmt::format("float f{0} = {0}; ", i);
    rules += fmt::format("f{}.max_error = 0.01\n", i);
    full += fmt::format("f{}: 2 ", i);
  }
  const Game game = game_of("message M { " + fields + "}", rules);
  std::vector<ByteBuffer> datagrams;
  for (const char* text : {"f1: 0.001", full.c_str(), "f1: 0.001", "f2: 5", "f2: 5", "f2: 5"})
    datagrams.push_back(encode(game, text));
  Workspace work;
  BOOST_CHECK_NO_THROW(check_round_trips(game.plan, down, datagrams, bounded_judge(game), work));
}

BOOST_FIXTURE_TEST_CASE(a_stranger_gets_no_more_than_it_sent_and_no_link, Fixture) {
  Choices choices(1);
  std::size_t answered = 0;
  link.on_packet = [&](Direction, Bytes packet) { return answered += packet.size(), false; };
  std::vector<ByteBuffer> packets{write_hello({1, format_version, {game.plan->id}}),
                                  write_open({}, {}) + hex("01 000000")};
  for (int i = 0; i < 3000; ++i) packets.push_back(choices.bytes(choices.below(90)));
  for (const ByteBuffer& packet : packets) {
    answered = 0;
    link.deliver(up, packet);
    BOOST_REQUIRE(answered <= packet.size());
  }
  BOOST_TEST(!link.server().link());
}

BOOST_FIXTURE_TEST_CASE(a_replayed_opening_delivers_nothing_again, Fixture) {
  std::vector<ByteBuffer> recorded;
  link.on_packet = [&](Direction direction, Bytes packet) {
    return direction != up || !recorded.emplace_back(packet.begin(), packet.end()).empty();
  };
  link.send(up, numbered(1));
  link.advance(1s);
  link.on_packet = nullptr;
  for (const bool after_new_client : {false, true}) {
    if (after_new_client) link.restart(up), link.open();
    for (const ByteBuffer& packet : recorded) link.deliver(up, packet);
  }
  link.restart(down);
  for (const ByteBuffer& packet : recorded) link.deliver(up, packet);
  BOOST_TEST(got_by_server.size() == 1U);
}

BOOST_FIXTURE_TEST_CASE(a_client_that_only_listens_reopens_after_a_restart, Open) {
  link.restart(down);
  link.advance(1300ms);
  link.send(down, numbered(1));
  link.advance(50ms);
  BOOST_TEST(got.size() == 1U);
}

BOOST_FIXTURE_TEST_CASE(a_reset_that_echoes_nothing_sent_is_ignored, Open) {
  BOOST_TEST((link.deliver(down, hex("f5 01 02 03 04")) == Verdict::failed_check));
}

BOOST_FIXTURE_TEST_CASE(waiting_datagrams_share_packets_of_1200_bytes, Open) {
  std::vector<std::size_t> sizes;
  link.on_packet = [&](Direction direction, Bytes packet) {
    return direction != down || sizes.emplace_back(packet.size()) != 0;
  };
  std::vector<ByteBuffer> sent;
  for (int n = 1; n <= 100; ++n) sent.push_back(n % 10 == 0 ? hex("ff ff") : numbered(n));
  link.send(down, std::vector<Bytes>(sent.begin(), sent.end()));
  BOOST_TEST(sizes.size() == 3U);
  BOOST_TEST(std::ranges::max(sizes) <= 1200U);
  link.advance(50ms);
  BOOST_TEST((got == sent));
}

BOOST_FIXTURE_TEST_CASE(a_result_goes_whole_up_to_1452_bytes_and_is_split_beyond, Open) {
  for (const auto& [size, count] : {std::pair(1447U, 1U), {1448U, 2U}, {65507U, 56U}}) {
    std::vector<ByteBuffer> packets;
    link.on_packet = [&](Direction, Bytes packet) {
      return packets.emplace_back(packet.begin(), packet.end()), false;
    };
    const ByteBuffer datagram = hex("07") + Choices(size).bytes(size - 1);
    link.send(down, datagram);
    BOOST_TEST(packets.size() == count);
    for (std::size_t i = packets.size(); i-- > 0;) {
      BOOST_TEST(packets[i].size() <= (count == 1 ? 1452U : 1200U));
      link.deliver(down, packets[i]);
    }
    BOOST_TEST((got.back() == datagram));
  }
}

BOOST_FIXTURE_TEST_CASE(one_way_traffic_is_acknowledged_now_and_then, Open) {
  std::size_t answers = 0;
  link.on_packet = [&](Direction direction, Bytes packet) {
    answers += direction == up ? 1 : 0;
    BOOST_TEST((direction == down || packet.size() == 5));
    return true;
  };
  for (int n = 1; n <= 120; ++n) {
    link.send(down, numbered(n));
    link.advance(16ms);
  }
  BOOST_TEST((answers >= 15 && answers <= 20), answers);
  BOOST_TEST(hold(121).size() < 10U);
}

BOOST_AUTO_TEST_CASE(baselines_stay_within_their_budget_and_nothing_is_lost) {
  const Game game(
      "syntax = \"proto3\";" + counter,
      "to_client = { message = \"M\", baseline_kib = 16 }\n[fields.M]\nn = { stream = true }", "M");
  Rig rig(game);
  for (int n = 0; n < 3000; ++n) {
    const std::string text =
        fmt::format(R"(n: {} s: "the same each time")", n % 3 == 0 ? n : n % 50);
    CHECK_SAME(rig.carry(text), encode(game, text));
  }
  BOOST_TEST(rig.link.client().memory_used() < 48U << 10);
  BOOST_TEST(rig.link.server().link()->memory_used() < 48U << 10);
}

BOOST_AUTO_TEST_CASE(small_frames_do_not_keep_the_room_of_larger_ones) {
  const Game game = game_of("message M { uint32 n = 1; }");
  FramePool pool;
  Baselines baselines(std::size_t{256} << 10);
  for (SequenceNumber packet = 1; packet <= 1000; ++packet) {
    auto frame = std::make_unique<Frame>();
    frame->text.reserve(7000);
    BOOST_REQUIRE(frame->add_table(game.plan->nodes.back(), 1, none, 0));
    const std::size_t weight = frame->weight();
    baselines.add_received({{packet, 0}, {}, 0, std::move(frame), weight}, pool);
  }
  BOOST_TEST(baselines.memory_used() < 4 * baselines.weight());
}

BOOST_AUTO_TEST_CASE(few_spare_frames_are_large) {
  FramePool pool;
  for (int i = 0; i < 100; ++i) {
    auto frame = std::make_unique<Frame>();
    frame->text.reserve(1 << 20);
    pool.give(std::move(frame));
  }
  std::size_t held = 0;
  for (int i = 0; i < 100; ++i) held += pool.take()->memory_used();
  BOOST_TEST(held < 10U << 20);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace tightwire::test
