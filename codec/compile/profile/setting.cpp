#include "codec/compile/profile/setting.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

namespace tightwire {
namespace {

Location locate(const std::string& file, const toml::source_region& region) {
  return {file, region.begin.line, region.begin.column};
}

}  // namespace

Setting Setting::parse(std::string_view text, const std::string& file) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
    Location{file}.fail("it is saved as UTF-16; save it as UTF-8");
  }
  try {
    return {std::make_shared<const toml::table>(toml::parse(text)), "the file", {file, 1, 1}};
  } catch (const toml::parse_error& error) {
    locate(file, error.source()).fail(error.description());
  }
}

bool Setting::is_table() const noexcept { return node_->is_table(); }
bool Setting::is_array() const noexcept { return node_->is_array(); }
bool Setting::is_text() const noexcept { return node_->is_string(); }
bool Setting::is_integer() const noexcept { return node_->is_integer(); }
bool Setting::is_boolean() const noexcept { return node_->is_boolean(); }

void Setting::expect(std::string_view what) const {
  fail(fmt::format("{} must be {}", quote(key_), what));
}

std::string Setting::text() const {
  if (!is_text()) expect("text in quotes");
  return node_->as_string()->get();
}

bool Setting::boolean() const {
  if (!is_boolean()) expect("true or false");
  return node_->as_boolean()->get();
}

std::int64_t Setting::integer(std::int64_t low, std::int64_t high) const {
  if (!is_integer() || node_->as_integer()->get() < low || node_->as_integer()->get() > high) {
    expect(fmt::format("a whole number from {} to {}", low, high));
  }
  return node_->as_integer()->get();
}

double Setting::real() const {
  if (is_integer()) return static_cast<double>(node_->as_integer()->get());
  if (!node_->is_floating_point() || !std::isfinite(node_->as_floating_point()->get()))
    expect("a finite number");
  return node_->as_floating_point()->get();
}

double Setting::positive() const {
  if (real() <= 0) expect("above zero; leave the rule out to keep the field exact");
  return real();
}

std::size_t Setting::one_of(const std::vector<std::string>& names) const {
  const auto found = std::ranges::find(names, text());
  if (found == names.end()) {
    fail(fmt::format("{} cannot be {}{}", quote(key_), quote(text()), suggest(text(), names)));
  }
  return static_cast<std::size_t>(found - names.begin());
}

std::vector<Setting> Setting::items() const {
  if (!is_array()) return {*this};
  std::vector<Setting> items;
  for (const toml::node& item : *node_->as_array()) {
    items.push_back({{node_, &item}, key_, locate(where_.file, item.source())});
  }
  return items;
}

std::vector<Setting> Setting::entries() const {
  if (!is_table()) expect("a table, such as { max_error = 0.01 }");
  std::vector<Setting> entries;
  for (const auto& [key, value] : *node_->as_table()) {
    if (hidden_keys_.contains(key.str())) continue;
    entries.push_back({{node_, &value}, std::string(key.str()), locate(where_.file, key.source())});
  }
  return entries;
}

std::optional<Setting> Setting::find(std::string_view key) const {
  if (!is_table()) expect("a table");
  const auto found = node_->as_table()->find(key);
  if (found == node_->as_table()->end() || hidden_keys_.contains(key)) return std::nullopt;
  return Setting({node_, &found->second}, std::string(key),
                 locate(where_.file, found->first.source()));
}

Setting Setting::need(std::string_view key, std::string_view why) const {
  std::optional<Setting> found = find(key);
  if (!found) fail(fmt::format("{} is missing: {}", quote(key), why));
  return *std::move(found);
}

bool Setting::is_set(std::string_view key) const {
  const std::optional<Setting> found = find(key);
  return found && found->boolean();
}

Setting Setting::without(const std::vector<Setting>& entries) const {
  Setting rest = *this;
  for (const Setting& entry : entries) rest.hidden_keys_.insert(entry.key());
  return rest;
}

void Setting::allow_only(const std::vector<std::string>& keys) const {
  for (const Setting& entry : entries()) {
    if (std::ranges::count(keys, entry.key()) == 0) {
      entry.fail(
          fmt::format("there is no key {} here{}", quote(entry.key()), suggest(entry.key(), keys)));
    }
  }
}

}  // namespace tightwire
