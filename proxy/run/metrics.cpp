#include "proxy/run/metrics.hpp"

#include <fmt/format.h>
#include <prometheus/metric_family.h>
#include <prometheus/text_serializer.h>

#include <functional>
#include <set>

namespace tightwire {
namespace {

using Labels = std::vector<prometheus::ClientMetric::Label>;

class Report {
 public:
  explicit Report(std::span<const Counters> workers) noexcept : workers_(workers) {}

  /// A name that ends in `_total` is a counter, and any other a gauge.
  void start(const std::string& name, std::string help) {
    families_.push_back(
        {"tightwire_" + name,
         std::move(help),
         name.ends_with("_total") ? prometheus::MetricType::Counter : prometheus::MetricType::Gauge,
         {}});
  }

  void add(double value, Labels labels = {}) {
    prometheus::ClientMetric& metric = families_.back().metric.emplace_back();
    metric.label = std::move(labels);
    metric.counter.value = metric.gauge.value = value;
  }

  void add_sum(auto read, Labels labels = {}) {
    double sum = 0;
    for (const Counters& counters : workers_)
      sum += static_cast<double>(std::invoke(read, counters));
    add(sum, std::move(labels));
  }

  void sum(const std::string& name, std::string help, auto read) {
    start(name, std::move(help));
    add_sum(read);
  }

  void volumes(const std::string& name, const std::string& what,
               std::array<Tally, 2> Counters::* volumes) {
    for (const bool in_bytes : {false, true}) {
      start(name + (in_bytes ? "_bytes_total" : "s_total"),
            (in_bytes ? "UDP payload bytes of " : "Count of ") + what + ".");
      for (const Direction direction : both_directions) {
        add_sum(
            [&](const Counters& counters) {
              const Tally& tally = (counters.*volumes)[static_cast<std::size_t>(direction)];
              return in_bytes ? tally.size : tally.count;
            },
            {{"direction", std::string(name_of(direction))}});
      }
    }
  }

  [[nodiscard]] std::string text() const {
    return prometheus::TextSerializer().Serialize(families_);
  }

 private:
  std::span<const Counters> workers_;
  std::vector<prometheus::MetricFamily> families_;
};

void add_faults(Report& report, std::span<const Counters> workers) {
  report.start("drops_total", "Packets and datagrams dropped, by reason.");
  for (std::size_t i = 1; i < drop_names.size(); ++i) {
    report.add_sum([&](const Counters& counters) { return counters.drops[i]; },
                   {{"reason", std::string(drop_names[i])}});
  }
  report.add_sum([](const Counters& counters) { return counters.links.queue_overflows; },
                 {{"reason", "opening_queue_full"}});

  report.start("escapes_total",
               "Values that missed their field's rule, and travelled exactly at extra cost.");
  std::map<std::string, std::uint64_t> escapes;
  for (const Counters& counters : workers) {
    for (const auto& [field, count] : counters.escapes) escapes[field] += count;
  }
  for (const auto& [field, count] : escapes)
    report.add(static_cast<double>(count), {{"field", field}});

  report.sum("raw_datagrams_total", "Datagrams that did not fit the plan or did not shrink.",
             [](const Counters& counters) {
               return counters.links.raw_sent + counters.links.raw_received;
             });
  report.sum("raw_links_total", "Links that opened with no plan in common.", &Counters::raw_links);
}

}  // namespace

std::string format_metrics(std::span<const Counters> workers, const Settings& settings,
                           bool last_reload_failed) {
  Report report(workers);
  report.sum("sessions", "Sessions that are open.", &Counters::sessions);
  report.start("sessions_limit", "The most sessions that may be open.");
  report.add(static_cast<double>(settings.max_sessions));
  report.sum("sessions_opened_total", "Sessions admitted.", &Counters::sessions_opened);
  report.sum("sessions_moved_total", "Times that a player's address changed.",
             &Counters::sessions_moved);
  report.volumes("datagram", "the game's datagrams on links", &Counters::game);
  report.volumes("packet", "packets on the compact wire", &Counters::wire);
  report.volumes("plain_datagram", "datagrams relayed untouched", &Counters::plain);
  add_faults(report, workers);
  report.sum("packets_skipped_total", "Gaps in the numbers of received packets.",
             [](const Counters& counters) { return counters.links.packets_skipped; });
  report.sum("packets_reordered_total", "Packets that filled such a gap. The others were lost.",
             [](const Counters& counters) { return counters.links.packets_reordered; });
  report.sum("round_trips_total", "Round trips measured, from a packet to its acknowledgement.",
             [](const Counters& counters) { return counters.links.round_trips; });
  report.sum("round_trip_seconds_total", "The sum of those round trips.",
             [](const Counters& counters) {
               return std::chrono::duration<double>(counters.links.round_trip_total).count();
             });

  report.start("plan_info", "The plans on offer.");
  std::set<std::uint64_t> ids;
  for (const Route& route : settings.routes) {
    for (const auto& plan : route.plans) ids.insert(plan->id);
  }
  for (const std::uint64_t id : ids) report.add(1, {{"id", fmt::format("{:016x}", id)}});
  report.start("last_reload_failed", "1 if the last reload was refused.");
  report.add(last_reload_failed ? 1 : 0);
  return report.text();
}

}  // namespace tightwire
