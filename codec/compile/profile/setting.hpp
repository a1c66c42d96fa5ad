#pragma once

#include <memory>
#include <optional>
#include <set>
#include <vector>

#include "codec/compile/profile/input_error.hpp"

namespace toml {
inline namespace v3 {
class node;  // NOLINT(readability-identifier-naming): theirs.
}
}  // namespace toml

namespace tightwire {

/// A value in a TOML file, with its key and its place. Asking for the wrong type throws an
/// `InputError` that names all three.
class Setting {
 public:
  static constexpr std::size_t max_file_size = std::size_t{4} << 20;

  /// The top table of a document. `file` is for messages.
  [[nodiscard]] static Setting parse(std::string_view text, const std::string& file);

  [[nodiscard]] const std::string& key() const noexcept { return key_; }
  [[nodiscard]] const Location& where() const noexcept { return where_; }
  [[noreturn]] void fail(std::string_view message) const { where_.fail(message); }

  [[nodiscard]] bool is_table() const noexcept;
  [[nodiscard]] bool is_array() const noexcept;
  [[nodiscard]] bool is_text() const noexcept;
  [[nodiscard]] bool is_integer() const noexcept;
  [[nodiscard]] bool is_boolean() const noexcept;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] std::int64_t integer(std::int64_t low, std::int64_t high) const;
  /// An integer or a float, which must be finite.
  [[nodiscard]] double real() const;
  [[nodiscard]] double positive() const;
  /// The index of the text among `names`.
  [[nodiscard]] std::size_t one_of(const std::vector<std::string>& names) const;

  /// An array's elements. Anything else counts as an array of itself.
  [[nodiscard]] std::vector<Setting> items() const;
  /// A table's entries, by key.
  [[nodiscard]] std::vector<Setting> entries() const;
  [[nodiscard]] std::optional<Setting> find(std::string_view key) const;
  [[nodiscard]] Setting need(std::string_view key, std::string_view why) const;
  [[nodiscard]] bool has(std::string_view key) const { return find(key).has_value(); }
  [[nodiscard]] bool is_set(std::string_view key) const;

  /// The same table, as if it did not have these entries.
  [[nodiscard]] Setting without(const std::vector<Setting>& entries) const;

  /// Refuses a table with any other key, and names the nearest of these.
  void allow_only(const std::vector<std::string>& keys) const;

 private:
  Setting(std::shared_ptr<const toml::node> node, std::string key, Location where)
      : node_(std::move(node)), key_(std::move(key)), where_(std::move(where)) {}

  [[noreturn]] void expect(std::string_view what) const;

  std::shared_ptr<const toml::node> node_;  ///< Shares ownership of the whole document.
  std::string key_;
  Location where_;
  std::set<std::string, std::less<>> hidden_keys_;
};

}  // namespace tightwire
