#pragma once

#include <span>
#include <stdexcept>
#include <string>

namespace tightwire {

/// A fault in what the user gave. The message says where, what, and what to do.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A place in a user's file.
struct Location {
  std::string file;
  std::size_t line = 0;
  std::size_t column = 0;

  /// Throws an `InputError` that starts with this place.
  [[noreturn]] void fail(std::string_view message) const;
};

/// A user's text in quotes, with control characters escaped.
[[nodiscard]] std::string quote(std::string_view text);

/// `; did you mean "NAME"?` for the nearest valid name, or nothing if there are none.
[[nodiscard]] std::string suggest(std::string_view wrong, std::span<const std::string> valid);

}  // namespace tightwire
