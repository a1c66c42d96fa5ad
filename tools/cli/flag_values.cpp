#include "tools/cli/flag_values.hpp"

#include <charconv>
#include <map>

#include "codec/compile/profile/input_error.hpp"

namespace tightwire {
namespace {

auto parse_flag(const char* flag, const std::string& text, auto parse) try {
  return parse(text);
} catch (const std::invalid_argument& error) {
  Location{flag}.fail(quote(text) + " will not do: " + error.what());
}

}  // namespace

Time parse_duration(const std::string& text) {
  static const std::map<std::string_view, double> microseconds{
      {"ms", 1e3}, {"s", 1e6}, {"m", 60e6}, {"h", 3600e6}};
  double number = -1;
  const char* const end = text.data() + text.size();
  const auto unit = microseconds.find({std::from_chars(text.data(), end, number).ptr, end});
  if (text == "0") return {};
  if (unit == microseconds.end() || !(number >= 0 && number <= 1e6))
    throw std::invalid_argument("give a time with its unit, as in 250ms, 30s or 2m");
  return Time(static_cast<std::int64_t>(number * unit->second));
}

Time duration_flag(const char* flag, const std::string& text) {
  return parse_flag(flag, text, parse_duration);
}

double share_flag(const char* flag, const std::string& text) {
  double number = -1;
  const char* const end = text.data() + text.size();
  const std::string_view unit(std::from_chars(text.data(), end, number).ptr, end);
  const double share = unit == "%" ? number / 100 : number;
  if ((!unit.empty() && unit != "%") || !(share >= 0 && share < 1))
    Location{flag}.fail(quote(text) + " is no share below 100%; give one as in 5% or 0.05");
  return share;
}

Address address_flag(const char* flag, const std::string& text) {
  return parse_flag(flag, text, HostPort::parse).resolve().front();
}

}  // namespace tightwire
