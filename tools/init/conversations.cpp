#include "tools/init/conversations.hpp"

#include <algorithm>
#include <map>

#include "codec/bits/siphash.hpp"
#include "codec/compile/profile/input_error.hpp"

namespace tightwire {
namespace {

constexpr std::size_t run_length = 512;
constexpr std::size_t most_conversations = 1 << 16;
constexpr std::size_t most_weight = std::size_t{32} << 20;

std::size_t weight_of(const Conversation::Datagram& datagram) {
  return sizeof datagram + datagram.payload.size();
}

}  // namespace

std::vector<Conversation> read_conversations(const std::string& path) {
  std::vector<Conversation> all;
  std::map<std::pair<Address, Address>, std::size_t> index_of;
  std::size_t weight = 0;
  unsigned halvings = 0;
  const auto is_dropped = [&](std::size_t run) {
    return (siphash({}, run, {}) & low_bits(halvings)) != 0;
  };
  read_capture(path, [&](const CapturedDatagram& datagram) {
    const std::pair<Address, Address> ends = std::minmax(datagram.source, datagram.destination);
    if (all.size() == most_conversations && !index_of.contains(ends)) return;
    const std::size_t index = index_of.try_emplace(ends, all.size()).first->second;
    if (index == all.size()) all.push_back({datagram.source, datagram.destination});
    Conversation& own = all[index];
    const std::size_t run = own.count++ / run_length * most_conversations + index;
    if (is_dropped(run)) return;
    own.sample.push_back({datagram.time, run, datagram.source != own.caller,
                          ByteBuffer(datagram.payload.begin(), datagram.payload.end())});
    weight += weight_of(own.sample.back());
    while (weight > most_weight) {
      ++halvings;
      weight = 0;
      for (Conversation& each : all) {
        std::erase_if(each.sample, [&](const auto& kept) { return is_dropped(kept.run); });
        each.sample.shrink_to_fit();
        for (const Conversation::Datagram& kept : each.sample) weight += weight_of(kept);
      }
    }
  });
  if (all.empty()) Location{path}.fail("it has no whole UDP datagram");
  return all;
}

std::vector<Bytes> datagrams_of(const std::vector<Conversation>& conversations,
                                std::uint32_t server_port, Direction direction, std::size_t most) {
  std::vector<Bytes> all;
  for (const Conversation& each : conversations) {
    if (!each.uses(server_port)) continue;
    for (const Conversation::Datagram& datagram : each.sample) {
      if (each.direction_of(datagram, server_port) == direction) all.emplace_back(datagram.payload);
    }
  }
  if (all.size() <= most) return all;
  // By a hash, since types that take turns would fall in step with any fixed stride.
  for (std::size_t i = 0; i < most; ++i)
    std::swap(all[i], all[i + siphash({}, i, {}) % (all.size() - i)]);
  all.resize(most);
  return all;
}

}  // namespace tightwire
