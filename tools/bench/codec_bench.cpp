// Times Tightwire beside its peers: codec_bench [CORPUS] [Google Benchmark's flags]

#include <benchmark/benchmark.h>
#include <fmt/format.h>

#include <functional>

#include "tools/bench/methods.hpp"
#include "tools/report/text_table.hpp"

namespace tightwire {
namespace {

constexpr std::size_t many_links = 2000;
constexpr std::size_t largest_for_many_links = 2000;

/// One method on one workload. It is set up and checked on first use, so a filter skips that too.
struct Entry {
  Workload* workload;
  std::string method_name;
  std::function<std::unique_ptr<Method>(const Workload&)> make;
  std::unique_ptr<Method> method{};
  Method::Totals checked{};
  std::vector<double> nanoseconds{};

  [[nodiscard]] std::string name() const { return workload->name + "/" + method_name; }
  [[nodiscard]] double median() const {
    return nanoseconds.empty() ? 0 : nanoseconds[nanoseconds.size() / 2];
  }

  void run(benchmark::State& state) {
    if (!workload->plan) train(*workload);
    if (!method) {
      method = make(*workload);
      method->pass(false);
      checked = method->pass(true);
    }
    for ([[maybe_unused]] auto iteration : state) benchmark::DoNotOptimize(method->pass(false));
  }
};

class Collector final : public benchmark::BenchmarkReporter {
 public:
  explicit Collector(std::vector<Entry>& entries) : entries_(entries) {}

  bool ReportContext(const Context& /*context*/) override { return true; }

  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      if (run.run_type != Run::RT_Iteration) continue;
      Entry& entry = *std::ranges::find(entries_, run.run_name.function_name, &Entry::name);
      entry.nanoseconds.push_back(run.GetAdjustedCPUTime() /
                                  static_cast<double>(entry.checked.datagrams));
      std::ranges::sort(entry.nanoseconds);
    }
  }

 private:
  std::vector<Entry>& entries_;
};

void print(const std::vector<Entry>& entries) {
  std::vector<std::vector<std::string>> rows{
      {"workload", "method", "bytes", "ns", "time / zstd", "link KiB"}};
  double zstd = 0;
  for (const Entry& entry : entries) {
    if (entry.method_name == "zstd") zstd = entry.median();
    if (entry.nanoseconds.empty()) continue;
    const Method::Totals& totals = entry.checked;
    rows.push_back(
        {entry.workload->name, entry.method_name,
         fmt::format("{:.1f}",
                     static_cast<double>(totals.bytes) / static_cast<double>(totals.datagrams)),
         fmt::format("{:.0f}", entry.median()),
         zstd != 0 ? fmt::format("{:.2f}", entry.median() / zstd) : "-",
         totals.memory != 0 ? fmt::format("{:.1f}", static_cast<double>(totals.memory) / 1024)
                            : "-"});
  }
  fmt::print("Means for each datagram, encoded and decoded:\n{}", format_table(rows));
}

int run(std::vector<char*> arguments) {
  std::array<std::string, 3> defaults{"--benchmark_repetitions=7", "--benchmark_min_time=0.05",
                                      "--benchmark_enable_random_interleaving=true"};
  for (std::string& flag : defaults) arguments.insert(arguments.begin() + 1, flag.data());
  auto count = static_cast<int>(arguments.size());
  benchmark::Initialize(&count, arguments.data());

  std::vector<Workload> workloads =
      count > 1 ? corpus_workloads(arguments[1]) : std::vector<Workload>();
  std::ranges::move(synthetic_workloads(), std::back_inserter(workloads));
  std::vector<Entry> entries;
  for (Workload& workload : workloads) {
    entries.push_back({&workload, "zstd", zstd_method});
    entries.push_back(
        {&workload, "tightwire", [](const Workload& each) { return tightwire_method(each, 1); }});
    if (workload.flows.at(0).datagrams.at(0).size() <= largest_for_many_links) {
      entries.push_back({&workload, "tightwire_2000_links",
                         [](const Workload& each) { return tightwire_method(each, many_links); }});
    }
    entries.push_back({&workload, "tightwire_c", c_interface_method});
    entries.push_back({&workload, "tightwire_cpp", cpp_interface_method});
    entries.push_back({&workload, "lz4", lz4_method});
    if (!workload.profile->top.has("transport"))
      entries.push_back({&workload, "libprotobuf", protobuf_method});
  }
  for (Entry& entry : entries)
    benchmark::RegisterBenchmark(entry.name().c_str(),
                                 [&entry](benchmark::State& state) { entry.run(state); });
  Collector collector(entries);
  benchmark::RunSpecifiedBenchmarks(&collector);
  print(entries);
  return 0;
}

}  // namespace
}  // namespace tightwire

int main(int argc, char** argv) try {
  return tightwire::run({argv, argv + argc});
} catch (const std::exception& error) {
  (void)std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
