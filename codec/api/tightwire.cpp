#include "codec/include/tightwire/tightwire.h"

#include <algorithm>
#include <optional>
#include <random>
#include <utility>

#include "codec/api/default_arithmetic.hpp"
#include "codec/link/client_link.hpp"

using namespace tightwire;

static_assert(TIGHTWIRE_MAX_DATAGRAM == max_datagram_size);

struct TightwireClient final : LinkOutput {
  TightwireClient(const TightwireSocket& socket, PlanList plans, const ClientLink::Seed& seed)
      : socket(socket), link({.plans = std::move(plans)}, seed) {}

  void on_packet(Bytes packet) override { socket.send(socket.user, packet.data(), packet.size()); }
  void on_datagram(Bytes datagram) override {
    waiting.insert(waiting.end(), datagram.begin(), datagram.end());
    ends.push_back(waiting.size());
  }

  /// Reads only when nothing waits, so the queue never holds more than one packet's datagrams.
  void refill(Time now) {
    constexpr int most_packets = 256;  // A flood of junk must not stall the game's frame.
    waiting.clear();
    ends.clear();
    taken = 0;
    Io io{work, *this, now};
    int count = 0;
    for (; count < most_packets && ends.empty(); ++count) {
      const int size = socket.receive(socket.user, packet.data(), packet.size());
      if (size < 0) break;
      const DefaultArithmetic arithmetic;
      link.receive(Bytes(packet).first(std::min<std::size_t>(size, packet.size())), io);
    }
    has_unread = count == most_packets;
    if (link.deadline() <= now) link.poll(io);
  }

  /// A game whose buffer cannot grow must lose only the datagram, as with `recvfrom`.
  void drop_what_cannot_fit(std::size_t capacity) noexcept {
    const std::optional<std::size_t> refused = std::exchange(refused_capacity, std::nullopt);
    if (refused && capacity <= *refused) ++taken;
  }

  int take(std::span<std::uint8_t> buffer) noexcept {
    if (taken == ends.size()) return TIGHTWIRE_EMPTY;
    const Bytes datagram =
        Bytes(waiting).first(ends[taken]).subspan(taken == 0 ? 0 : ends[taken - 1]);
    if (datagram.size() > buffer.size()) {
      refused_capacity = buffer.size();
      return TIGHTWIRE_SHORT_BUFFER;
    }
    std::ranges::copy(datagram, buffer.begin());
    ++taken;
    return static_cast<int>(datagram.size());
  }

  TightwireSocket socket;
  Workspace work;
  ClientLink link;
  ByteBuffer packet = ByteBuffer(max_datagram_size);
  ByteBuffer waiting;
  std::vector<std::size_t> ends;
  std::size_t taken = 0;
  std::optional<std::size_t> refused_capacity;  ///< Too short for the datagram that is next.
  bool has_unread = false;  ///< The last refill may have left packets in the socket.
};

namespace {

/// No exception may cross into C.
int guarded(auto call) noexcept try { return call(); } catch (const PlanError&) {
  return TIGHTWIRE_BAD_PLAN;
} catch (const std::exception&) {
  return TIGHTWIRE_NO_RESOURCES;
}

}  // namespace

int tightwire_open(TightwireClient** client, const TightwireSocket* socket, const void* plan,
                   size_t plan_size) {
  if (client != nullptr) *client = nullptr;
  if (client == nullptr || socket == nullptr || socket->send == nullptr ||
      socket->receive == nullptr || (plan == nullptr && plan_size != 0))
    return TIGHTWIRE_BAD_ARGUMENT;
  return guarded([&] {
    PlanList plans;
    if (plan_size != 0)
      plans.push_back(Plan::load({static_cast<const std::uint8_t*>(plan), plan_size}));
    std::random_device device;
    ClientLink::Seed seed{};
    for (std::uint8_t& byte : seed) byte = static_cast<std::uint8_t>(device());
    *client = new TightwireClient(*socket, std::move(plans), seed);
    return TIGHTWIRE_OK;
  });
}

void tightwire_close(TightwireClient* client) { delete client; }

int tightwire_send(TightwireClient* client, const void* datagram, size_t size, int64_t now) {
  if (client == nullptr || (datagram == nullptr && size != 0)) return TIGHTWIRE_BAD_ARGUMENT;
  if (size > max_datagram_size) return TIGHTWIRE_TOO_LONG;
  return guarded([&] {
    const Bytes bytes(static_cast<const std::uint8_t*>(datagram), size);
    Io io{client->work, *client, Time(now)};
    const DefaultArithmetic arithmetic;
    client->link.send({&bytes, 1}, io);
    return TIGHTWIRE_OK;
  });
}

int tightwire_receive(TightwireClient* client, void* buffer, size_t capacity, int64_t now) {
  if (client == nullptr || (buffer == nullptr && capacity != 0)) return TIGHTWIRE_BAD_ARGUMENT;
  return guarded([&] {
    client->drop_what_cannot_fit(capacity);
    if (client->taken == client->ends.size()) client->refill(Time(now));
    return client->take({static_cast<std::uint8_t*>(buffer), capacity});
  });
}

int tightwire_patience(const TightwireClient* client, int64_t now) {
  if (client == nullptr || client->taken != client->ends.size() || client->has_unread) return 0;
  const Time from(now);
  const Time due = std::clamp(client->link.deadline(), from, from + std::chrono::seconds(1));
  return static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(due - from).count());
}

const char* tightwire_describe(int status) {
  switch (status) {
    case TIGHTWIRE_EMPTY: return "no datagram is waiting";
    case TIGHTWIRE_BAD_ARGUMENT: return "a pointer that is needed is null";
    case TIGHTWIRE_BAD_PLAN: return "the plan is damaged, or is not a plan of this format version";
    case TIGHTWIRE_TOO_LONG: return "the datagram is longer than 65,507 bytes";
    case TIGHTWIRE_SHORT_BUFFER: return "the buffer is too short for the datagram that is waiting";
    case TIGHTWIRE_NO_RESOURCES: return "the system has no memory or no random numbers to give";
    default: return status >= 0 ? "no error" : "an unknown status";
  }
}
