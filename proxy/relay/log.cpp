#include "proxy/relay/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <nlohmann/json.hpp>

namespace tightwire {
namespace {

std::atomic<bool> writes_json = false;

spdlog::logger make_logger(const std::string& pattern) {
  spdlog::logger logger("", std::make_shared<spdlog::sinks::stderr_sink_mt>());
  logger.set_pattern(pattern, spdlog::pattern_time_type::utc);
  return logger;
}

}  // namespace

void set_json_logs(bool json) noexcept { writes_json = json; }

void log(Severity severity, std::string_view message) {
  static spdlog::logger text = make_logger("%Y-%m-%dT%H:%M:%S.%eZ %l %v");
  static spdlog::logger json =
      make_logger(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%v})");
  const auto level =
      static_cast<spdlog::level::level_enum>(spdlog::level::info + static_cast<int>(severity));
  if (writes_json) {
    json.log(level, nlohmann::json(message).dump(-1, ' ', false,
                                                 nlohmann::json::error_handler_t::replace));
    return;
  }
  std::string line(message);
  std::ranges::replace_if(
      line, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
  text.log(level, line);
}

bool RareWarning::is_due() noexcept {
  const auto now = std::chrono::steady_clock::now();
  auto next = next_.load(std::memory_order_relaxed);
  if (now >= next && next_.compare_exchange_strong(next, now + std::chrono::seconds(10)))
    return true;
  skipped_.fetch_add(1, std::memory_order_relaxed);
  return false;
}

void RareWarning::write(const std::string& message) {
  const std::uint64_t skipped = skipped_.exchange(0);
  log(Severity::warning,
      skipped == 0 ? message : fmt::format("{} (and {} more like it)", message, skipped));
}

}  // namespace tightwire
