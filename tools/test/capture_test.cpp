#include "tools/capture/capture.hpp"

#include <fmt/format.h>

#include "codec/test/rig.hpp"

namespace tightwire::test {
namespace {

using Frames = std::vector<ByteBuffer>;

// Link types as files number them.
constexpr std::uint32_t ethernet = 1;
constexpr std::uint32_t raw_ip = 101;

constexpr std::string_view clean_v4 = "10.0.0.1:50000 10.0.0.2:7777 0102030405060708090a0b0c\n";
constexpr std::string_view clean_v6 = "[fd00::1]:50000 [fd00::2]:7777 0102030405060708090a0b0c\n";

ByteBuffer be16(std::size_t value) { return hex(fmt::format("{:04x}", value)); }

ByteBuffer le32(std::size_t value) {
  ByteBuffer bytes(4);
  store_little(bytes.data(), value, 4);
  return bytes;
}

ByteBuffer udp() { return hex("c350 1e61 0014 0000 0102030405060708090a0b0c"); }

ByteBuffer udp_part(std::size_t from, std::size_t to) {
  const ByteBuffer whole = udp();
  return {whole.data() + from, whole.data() + to};
}

ByteBuffer v4(const ByteBuffer& body = udp(), std::size_t fragment = 0,
              std::uint8_t protocol = 17) {
  return hex("4500") + be16(20 + body.size()) + hex("0007") + be16(fragment) +
         ByteBuffer{64, protocol} + hex("0000 0a000001 0a000002") + body;
}

ByteBuffer v6(const ByteBuffer& body = udp(), std::uint8_t next = 17) {
  return hex("60000000") + be16(body.size()) + ByteBuffer{next, 64} +
         hex("fd000000000000000000000000000001 fd000000000000000000000000000002") + body;
}

ByteBuffer over_ethernet(std::string_view types, const ByteBuffer& packet) {
  return ByteBuffer(12, 2) + hex(types) + packet;
}

ByteBuffer pcap_of(std::uint32_t link, const Frames& frames, std::size_t snap = 65535) {
  ByteBuffer file = hex("d4c3b2a1 0200 0400 00000000 00000000") + le32(snap) + le32(link);
  for (const ByteBuffer& frame : frames) {
    const Bytes kept = Bytes(frame).first(std::min(snap, frame.size()));
    file = file + le32(3) + le32(500) + le32(kept.size()) + le32(frame.size()) + kept;
  }
  return file;
}

ByteBuffer pcapng_of(std::uint32_t link, const Frames& frames) {
  const auto block = [](std::uint32_t type, ByteBuffer body) {
    body.resize((body.size() + 3) / 4 * 4);
    return le32(type) + le32(body.size() + 12) + body + le32(body.size() + 12);
  };
  ByteBuffer file = block(0x0A0D0D0A, hex("4d3c2b1a 0100 0000 ffffffffffffffff")) +
                    block(1, le32(link) + le32(65535));
  for (const ByteBuffer& frame : frames) {
    file = file + block(6, le32(0) + le32(0) + le32(3'000'500) + le32(frame.size()) +
                               le32(frame.size()) + frame);
  }
  return file;
}

struct Reader {
  /// A line for each datagram.
  std::string read(const ByteBuffer& file) {
    std::string lines;
    summary = read_capture(folder.write("in", as_text(file)), [&](const CapturedDatagram& each) {
      BOOST_TEST(each.time.count() == 3'000'500);
      lines += fmt::format("{} {} {:02x}\n", each.source.text(), each.destination.text(),
                           fmt::join(each.payload, ""));
    });
    return lines;
  }

  std::string error(const ByteBuffer& file) try {
    return "no error: " + read(file);
  } catch (const InputError& thrown) {
    return thrown.what();
  }

  TemporaryFolder folder;
  CaptureSummary summary;
};

BOOST_FIXTURE_TEST_SUITE(captures, Reader)

BOOST_AUTO_TEST_CASE(every_link_type_gives_the_same_datagram_in_both_file_formats) {
  for (const bool is_v4 : {true, false}) {
    const ByteBuffer packet = is_v4 ? v4() : v6();
    const std::string type = is_v4 ? "0800" : "86dd";
    const std::vector<std::pair<std::uint32_t, ByteBuffer>> links{
        {ethernet, over_ethernet(type, packet) + hex("00000000")},  // Padded.
        {ethernet, over_ethernet("8100 0005" + type, packet)},
        {ethernet, over_ethernet("88a8 0005 8100 0006" + type, packet)},
        {113, ByteBuffer(14) + hex(type) + packet},  // Linux cooked.
        {276, hex(type) + ByteBuffer(18) + packet},  // Its second version.
        {0, le32(is_v4 ? 2 : 30) + packet},          // Loopback.
        {108, hex(is_v4 ? "00000002" : "00000018") + packet},
        {raw_ip, packet},
        {is_v4 ? 228 : 229, packet}};
    for (const auto& [link, frame] : links) {
      BOOST_TEST_CONTEXT("link type " << link << ", frame " << to_hex(frame)) {
        BOOST_TEST(read(pcap_of(link, {frame})) == (is_v4 ? clean_v4 : clean_v6));
        BOOST_TEST(read(pcapng_of(link, {frame})) == (is_v4 ? clean_v4 : clean_v6));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(ip_options_and_extension_headers_are_skipped) {
  ByteBuffer with_options = v4(hex("01010100") + udp());
  with_options[0] = 0x46;
  BOOST_TEST(read(pcap_of(raw_ip, {with_options})) == clean_v4);
  BOOST_TEST(read(pcap_of(raw_ip, {v6(hex("1100 010400000000") + udp(), 0)})) == clean_v6);
}

BOOST_AUTO_TEST_CASE(other_and_malformed_traffic_is_passed_over) {
  const Frames frames{over_ethernet("0806", ByteBuffer(28)),
                      over_ethernet("0800", v4(udp(), 0, 6)),
                      over_ethernet("86dd", v6(udp(), 58)),
                      over_ethernet("0800", v4(udp_part(0, 12))),
                      over_ethernet("8100", {}),
                      over_ethernet("0800", v4())};
  BOOST_TEST(read(pcap_of(ethernet, frames)) == clean_v4);
  BOOST_TEST(summary.cut_short == 0U);
}

BOOST_AUTO_TEST_CASE(fragments_join_in_any_order) {
  const Frames in_v4{v4(udp_part(0, 8), 0x2000), v4(udp_part(8, 16), 0x2001),
                     v4(udp_part(16, 20), 2)};
  const Frames in_v6{v6(hex("1100 0001 00000009") + udp_part(0, 8), 44),
                     v6(hex("1100 0009 00000009") + udp_part(8, 16), 44),
                     v6(hex("1100 0010 00000009") + udp_part(16, 20), 44)};
  std::array<std::size_t, 3> order{0, 1, 2};
  do {
    const auto shuffled = [&](const Frames& parts) {
      return pcap_of(raw_ip, {parts[order[0]], parts[order[0]], parts[order[1]], parts[order[2]]});
    };
    BOOST_TEST(read(shuffled(in_v4)) == clean_v4);
    BOOST_TEST(read(shuffled(in_v6)) == clean_v6);
    BOOST_TEST(summary.incomplete == 0U);
  } while (std::next_permutation(order.begin(), order.end()));
}

BOOST_AUTO_TEST_CASE(a_datagram_that_lacks_a_fragment_is_counted_and_left_out) {
  BOOST_TEST(read(pcap_of(raw_ip, {v4(udp_part(0, 8), 0x2000), v4(udp_part(16, 20), 2), v6()})) ==
             clean_v6);
  BOOST_TEST(summary.incomplete == 1U);
}

BOOST_AUTO_TEST_CASE(packets_cut_by_the_snap_length_are_counted_and_left_out) {
  BOOST_TEST(read(pcap_of(raw_ip, {v4(udp() + udp()), v6(), v4()}, 50)) == clean_v4);
  BOOST_TEST(summary.cut_short == 2U);
  for (std::size_t snap = 10; snap < 14 + 40; ++snap) {
    const Frames frames{over_ethernet("0800", v4()), over_ethernet("86dd", v6())};
    BOOST_TEST(read(pcap_of(ethernet, frames, snap)) == "");
    BOOST_TEST(summary.cut_short == 2U, "at " << snap);
  }
}

BOOST_AUTO_TEST_CASE(a_file_cut_anywhere_in_its_last_packet_keeps_the_others) {
  for (const bool is_next_generation : {false, true}) {
    const auto file_of = [&](const Frames& frames) {
      return is_next_generation ? pcapng_of(raw_ip, frames) : pcap_of(raw_ip, frames);
    };
    ByteBuffer file = file_of({v4(), v6()});
    (void)read(file);
    BOOST_TEST(!summary.ends_early);
    const std::size_t first_end = file_of({v4()}).size();
    for (file.pop_back(); file.size() > first_end; file.pop_back()) {
      BOOST_TEST(read(file) == clean_v4);
      BOOST_TEST(summary.ends_early);
    }
  }
}

BOOST_AUTO_TEST_CASE(what_cannot_be_read_is_refused_with_the_reason) {
  CHECK_HAS(error(ByteBuffer(100, 'x')), "not a pcap or pcapng capture");
  CHECK_HAS(error(pcap_of(105, {})), "capture on Ethernet");
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace
}  // namespace tightwire::test
