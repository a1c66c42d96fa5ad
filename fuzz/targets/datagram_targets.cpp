// The targets whose input is a row of datagrams, for a built-in game or a studio's own plan.

#include <fmt/format.h>

#include <sstream>

#include "codec/simulate/temporary_folder.hpp"
#include "fuzz/targets/games.hpp"
#include "fuzz/targets/targets.hpp"
#include "tools/capture/capture_writer.hpp"
#include "tools/inspect/wire_report.hpp"

namespace tightwire::fuzz {
namespace {

constexpr std::size_t most_datagrams = 48;

/// A game, a direction, and datagrams each after its length. What follows an empty one is choices.
struct DatagramInput {
  explicit DatagramInput(Bytes input) {
    Choices front(0, input);
    const std::uint64_t first = front.bits(1);
    index = first / 4 % game_count;
    is_lossy = (first & 2) != 0;
    direction = both_directions[first & 1];
    plan = own_plan ? own_plan : game_at(index, is_lossy).plan;
    for (rest = front.rest(); rest.size() > 2 && datagrams.size() < most_datagrams;) {
      const Bytes datagram =
          rest.subspan(2, std::min<std::size_t>({load<std::uint16_t>(rest.data()), rest.size() - 2,
                                                 max_datagram_size}));
      rest = rest.subspan(2 + datagram.size());
      if (datagram.empty()) break;
      datagrams.emplace_back(datagram.begin(), datagram.end());
    }
  }

  /// An input cannot hold the empty datagram, so that is added.
  Crossing round_trips(Workspace& work) const {
    std::vector<ByteBuffer> all = datagrams;
    all.emplace(all.begin() + static_cast<std::ptrdiff_t>(rest.size() % (all.size() + 1)));
    return check_round_trips(plan, direction, all,
                             own_plan || is_lossy ? plan_judge(*plan, direction) : exact_judge(),
                             work);
  }

  std::size_t index;
  bool is_lossy;
  Direction direction;
  std::shared_ptr<const Plan> plan;
  std::vector<ByteBuffer> datagrams;
  Bytes rest;
};

}  // namespace

ByteBuffer datagram_input(std::size_t game, Direction direction,
                          std::span<const ByteBuffer> datagrams) {
  ByteBuffer input{static_cast<std::uint8_t>(2 * game + static_cast<std::size_t>(direction))};
  for (const ByteBuffer& datagram : datagrams) {
    if (datagram.empty()) continue;
    input.insert(input.end(), {static_cast<std::uint8_t>(datagram.size()),
                               static_cast<std::uint8_t>(datagram.size() >> 8)});
    input.insert(input.end(), datagram.begin(), datagram.end());
  }
  input.insert(input.end(), {0, 0, 0});
  return input;
}

void bytes(Bytes input) { DatagramInput(input).round_trips(workspace()); }

void variants(Bytes input) {
  const DatagramInput given(input);
  const Crossing portable = given.round_trips(workspace(InstructionSet::portable));
  for (const InstructionSet set : {InstructionSet::avx2, InstructionSet::avx512}) {
    promise(set > best_instruction_set() || given.round_trips(workspace(set)) == portable,
            "two instruction sets write different packets or datagrams");
  }
}

void hostile(Bytes input) {
  const DatagramInput given(input);
  Choices choices(input.size(), given.rest);
  check_hostile_peer(given.plan, given.direction, given.datagrams, choices, workspace());
}

void inspect(Bytes input) {
  static const TemporaryFolder folder;
  const DatagramInput given(input);
  Choices choices(input.size(), given.rest);
  std::size_t delivered = 0;
  {
    CaptureWriter capture(folder / "wire.pcap");
    const std::array ends{Address{Address::mapped({1}), 7778}, Address{Address::mapped({2}), 9}};
    Simulation link({given.plan}, {given.plan}, workspace());
    link.on_datagram = [&](Direction /*way*/, Bytes /*datagram*/) { ++delivered; };
    link.on_packet = [&](Direction way, Bytes packet) {
      if (link.server().link() && choices.one_in(8)) return false;
      const auto to = static_cast<std::size_t>(way);
      capture.add({link.now(), ends[1 - to], ends[to], packet});
      return true;
    };
    link.open();
    for (const ByteBuffer& datagram : given.datagrams) {
      link.send(given.direction, datagram);
      link.advance(std::chrono::milliseconds(60));
    }
  }
  std::ostringstream text;
  report_wire(given.plan, folder / "wire.pcap", text);
  promise(text.view().find(fmt::format("Decoded {} datagrams. 0 packets", delivered)) !=
              std::string_view::npos,
          "the report and the link decoded different numbers of datagrams");
}

}  // namespace tightwire::fuzz
