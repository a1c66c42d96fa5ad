#include "tools/analyze/analysis.hpp"

#include <algorithm>

#include "codec/simulate/bit_tally.hpp"
#include "codec/simulate/simulation.hpp"
#include "tools/analyze/content_survey.hpp"
#include "tools/analyze/zstd_estimate.hpp"
#include "tools/capture/capture.hpp"

namespace tightwire {
namespace {

/// A client that is silent for this long has left, so its link's memory can go.
constexpr Time longest_silence = std::chrono::seconds(60);

/// The links of the clients that are playing, on the capture's clock.
class Links {
 public:
  Links(const std::shared_ptr<const Plan>& plan, Analysis& analysis)
      : tally(*plan), plans_{plan}, analysis_(analysis) {
    work_.transcoder.observe_coding(&tally);
  }

  void send(const GameDatagram& datagram) {
    if (!start_) start_ = datagram.time;
    now_ = datagram.time - *start_;
    if (now_ - swept_at_ >= std::chrono::seconds(1)) {
      close_silent_since(now_ - longest_silence);
      swept_at_ = now_;
    }
    const auto [place, is_new] =
        players_.try_emplace(datagram.flow, plans_, work_, datagram.flow + 1, now_);
    Player& player = place->second;
    if (is_new) open(player, datagram.direction);
    player.last = now_;
    player.link.advance_to(player.opened_at + now_ - player.first);
    count(&Traffic::raw, datagram.direction, datagram.payload, now_);
    player.link.send(datagram.direction, datagram.payload);
    player.is_two_way |= datagram.direction != player.first_direction;
    if (!player.is_two_way && !analysis_.conditions.is_one_way) answer(player);
  }

  void close_silent_since(Time moment) {
    for (auto each = players_.begin(); each != players_.end();) {
      Player& player = each->second;
      if (player.last >= moment) {
        ++each;
        continue;
      }
      player.link.advance(2 * analysis_.conditions.round_trip);
      analysis_.player_seconds += std::chrono::duration<double>(player.last - player.first).count();
      each = players_.erase(each);
    }
  }

  BitTally tally;

 private:
  struct Player {
    Player(const PlanList& plans, Workspace& work, std::uint64_t seed, Time now)
        : link(plans, plans, work, seed), first(now), last(now) {}

    Simulation link;
    Time first, last;  ///< Of its datagrams, on the capture's clock.
    Time opened_at{};  ///< `first` on the link's clock.
    Direction first_direction{};
    bool is_two_way = false;
  };

  /// Stands in for a datagram that the capture lacks.
  void answer(Player& player) {
    is_answering_ = true;
    player.link.send(opposite(player.first_direction), Bytes());
    is_answering_ = false;
  }

  void open(Player& player, Direction first_direction) {
    player.first_direction = first_direction;
    player.link.network.round_trip = analysis_.conditions.round_trip;
    player.link.network.loss = analysis_.conditions.loss;
    player.link.on_packet = [this, &player](Direction direction, Bytes packet) {
      count(&Traffic::wire, direction, packet, player.last);
      return true;
    };
    // Only a client can open a link, and the capture may have begun after it did.
    if (first_direction == Direction::to_client) player.link.open();
    player.opened_at = player.link.now();
  }

  void count(Volume Traffic::* which, Direction direction, Bytes payload, Time time) {
    // The game pays for the IP and UDP headers of its answers with or without the link.
    const Volume one{is_answering_ ? 0.0 : 1.0, static_cast<double>(payload.size())};
    analysis_.directions[static_cast<std::size_t>(direction)].*which += one;
    analysis_.by_second[time / std::chrono::seconds(1)].*which += one;
  }

  PlanList plans_;
  Analysis& analysis_;
  Workspace work_;
  std::map<std::uint64_t, Player> players_;
  std::optional<Time> start_;
  Time now_{}, swept_at_{};
  bool is_answering_ = false;
};

std::vector<FieldCost> field_costs(const BitTally& tally, const ContentSurvey& survey,
                                   double wire_bytes) {
  std::map<std::string, FieldCost> by_name = survey.escaped;
  double rest = 8 * wire_bytes;
  for (const auto& [name, bits] : tally.by_field()) {
    by_name[name].bits = bits;
    rest -= bits;
  }
  for (const auto& [name, error] : survey.judge.errors.fields) by_name[name].error = error;

  std::vector<FieldCost> fields{{"(link headers and raw datagrams)"}};
  fields[0].bits = std::max(0.0, rest);
  for (auto& [name, field] : by_name) {
    field.name = name;
    if (!name.ends_with(":structure") && name != "exceptions")
      field.kind = field.error ? FieldCost::Kind::lossy : FieldCost::Kind::exact;
    fields.push_back(std::move(field));
  }
  std::ranges::stable_sort(fields, std::greater(), &FieldCost::bits);
  return fields;
}

}  // namespace

Traffic Analysis::total() const noexcept {
  Traffic sum;
  for (const Traffic& each : directions) {
    if (each.raw.packets == 0) continue;
    sum.raw += each.raw;
    sum.wire += each.wire;
    sum.zstd += each.zstd;
  }
  return sum;
}

Analysis analyze(const std::shared_ptr<const Plan>& plan, const std::string& capture,
                 Analysis::Conditions conditions) {
  Analysis analysis{capture, plan->id, conditions, !plan->trained_on.empty()};
  Links links(plan, analysis);
  ContentSurvey survey(*plan);
  std::array<ZstdEstimate, 2> zstd;
  const std::uint64_t fingerprint =
      read_game_traffic(capture, server_port_of(*plan), [&](const GameDatagram& datagram) {
        analysis.players = std::max<std::size_t>(analysis.players, datagram.flow + 1);
        links.send(datagram);
        survey.add(datagram.direction, datagram.payload);
        zstd[static_cast<std::size_t>(datagram.direction)].add(datagram.payload);
      });
  links.close_silent_since(never);

  analysis.is_trained_on_capture = std::ranges::count(plan->trained_on, fingerprint) != 0;
  for (std::size_t way = 0; way < zstd.size(); ++way) {
    Traffic& traffic = analysis.directions[way];
    traffic.zstd = {traffic.raw.packets, traffic.raw.bytes * zstd[way].ratio()};
  }
  analysis.fields = field_costs(links.tally, survey, analysis.total().wire.bytes);
  analysis.opaque_bytes = std::max(0.0, survey.opaque_bytes);
  analysis.random_bytes = survey.random_bytes;
  return analysis;
}

}  // namespace tightwire
