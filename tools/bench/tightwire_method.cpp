#include "codec/link/client_link.hpp"
#include "codec/link/lone_server.hpp"
#include "codec/simulate/plan_judge.hpp"
#include "tools/bench/library_clients.hpp"
#include "tools/bench/methods.hpp"

namespace tightwire {
namespace {

constexpr Time round_trip = std::chrono::milliseconds(100);

/// Keeps what an end gives out, in memory that it reuses.
struct Collector final : LinkOutput {
  void on_packet(Bytes packet) override {
    if (packets.size() == count) packets.emplace_back();
    packets[count++].assign(packet.begin(), packet.end());
  }
  void on_datagram(Bytes delivered) override {
    if (keeps_datagrams) datagram.assign(delivered.begin(), delivered.end());
  }

  std::vector<ByteBuffer> packets;
  std::size_t count = 0;
  bool keeps_datagrams = false;
  ByteBuffer datagram;
};

/// Two ends. Packets arrive at once, and their acknowledgements a whole round trip later.
template <class ClientEnd>
struct Ends {
  struct Answer {
    Time due;
    std::uint8_t size;
    std::array<std::uint8_t, 23> bytes;
  };

  ClientEnd client;
  LoneServer server;
  const Flow* flow;
  std::size_t next;
  Time now{};
  std::size_t answers_sent = 0;
  std::size_t answers_taken = 0;
  std::array<Answer, 16> answers{};
};

template <class ClientEnd>
class TightwireMethod final : public Method {
  using Pair = Ends<ClientEnd>;

 public:
  TightwireMethod(const Workload& workload, std::size_t links)
      : workload_(workload), takes_turns_(links > 1) {
    for (std::size_t i = 0; i < std::max(links, workload.flows.size()); ++i) {
      const Flow& flow = workload.flows[i % workload.flows.size()];
      Pair& pair = *pairs_.emplace_back(new Pair{{{{workload.plan}}, {}},
                                                 {{i, i}, {workload.plan}, {}},
                                                 &flow,
                                                 takes_turns_ ? i * 7919 % flow.times.size() : 0});
      const Bytes empty;
      Io io{work_, sent_, {}};
      pair.client.send({&empty, 1}, io);
      for (int trip = 0; trip < 2; ++trip) {
        hand_over(pair.server, {});
        pair.server.poll(io);
        hand_over(pair.client, {});
      }
    }
  }

  Totals pass(bool check) override {
    constexpr std::size_t rounds = 16;
    Totals totals;
    if (check) judge_.emplace(*workload_.plan);
    received_.keeps_datagrams = check;
    for (std::size_t round = 0; round < (takes_turns_ ? rounds : 1); ++round) {
      for (const auto& pair : pairs_) {
        // In a proxy the datagram has just been received, and only the link is cold.
        const Pair& soon =
            *pairs_[(static_cast<std::size_t>(&pair - pairs_.data()) + 1) % pairs_.size()];
        const ByteBuffer& upcoming = soon.flow->datagrams[soon.next];
        for (std::size_t at = 0; takes_turns_ && at < upcoming.size(); at += 64)
          __builtin_prefetch(&upcoming[at]);
        for (std::size_t left = takes_turns_ ? 1 : pair->flow->times.size(); left > 0; --left) {
          if (workload_.direction == Direction::to_client) {
            step(*pair, pair->server, pair->client, totals);
          } else {
            step(*pair, pair->client, pair->server, totals);
          }
        }
      }
    }
    judge_.reset();
    return totals;
  }

 private:
  void hand_over(auto& end, Time now) {
    const std::vector<ByteBuffer> packets(
        sent_.packets.begin(),
        sent_.packets.begin() + static_cast<std::ptrdiff_t>(std::exchange(sent_.count, 0)));
    Io io{work_, sent_, now};
    for (const ByteBuffer& packet : packets) end.receive(packet, io);
  }

  void step(Pair& pair, auto& sender, auto& receiver, Totals& totals) {
    const Flow& flow = *pair.flow;
    pair.now += pair.next == 0 ? round_trip : flow.times[pair.next] - flow.times[pair.next - 1];
    Io sending{work_, sent_, pair.now};
    for (; pair.answers_taken < pair.answers_sent; ++pair.answers_taken) {
      const auto& answer = pair.answers[pair.answers_taken % pair.answers.size()];
      if (answer.due > pair.now && pair.answers_sent - pair.answers_taken < pair.answers.size())
        break;
      sender.receive({answer.bytes.data(), answer.size}, sending);
    }

    const Bytes datagram = flow.datagrams[pair.next];
    pair.next = pair.next + 1 == flow.times.size() ? 0 : pair.next + 1;
    sent_.count = received_.count = 0;
    sender.send({&datagram, 1}, sending);
    Io receiving{work_, received_, pair.now};
    for (const ByteBuffer& packet : std::span(sent_.packets).first(sent_.count)) {
      receiver.receive(packet, receiving);
      totals.bytes += packet.size();
    }
    ++totals.datagrams;

    const Bytes empty;
    receiver.send({&empty, 1}, receiving);
    auto& answer = pair.answers[pair.answers_sent++ % pair.answers.size()];
    answer.due = pair.now + round_trip;
    answer.size = static_cast<std::uint8_t>(received_.packets[0].size());
    copy_bytes(answer.bytes.data(), received_.packets[0]);
    if (judge_) check(*judge_, pair, datagram, totals);
  }

  void check(PlanJudge& judge, const Pair& pair, Bytes datagram, Totals& totals) {
    const std::string fault = judge.compare(workload_.direction, datagram, received_.datagram);
    if (!fault.empty()) throw std::runtime_error(workload_.name + ": " + fault);
    received_.datagram.clear();
    totals.memory = std::max({totals.memory, pair.client.memory_used(),
                              pair.server.link() ? pair.server.link()->memory_used() : 0});
  }

  const Workload& workload_;
  bool takes_turns_;
  Workspace work_;
  std::vector<std::unique_ptr<Pair>> pairs_;
  Collector sent_, received_;
  std::optional<PlanJudge> judge_;
};

}  // namespace

std::unique_ptr<Method> tightwire_method(const Workload& workload, std::size_t links) {
  return std::make_unique<TightwireMethod<ClientLink>>(workload, links);
}
std::unique_ptr<Method> c_interface_method(const Workload& workload) {
  return std::make_unique<TightwireMethod<CClient>>(workload, 1);
}
std::unique_ptr<Method> cpp_interface_method(const Workload& workload) {
  return std::make_unique<TightwireMethod<CppClient>>(workload, 1);
}

}  // namespace tightwire
