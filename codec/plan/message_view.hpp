#pragma once

#include <optional>

#include "codec/bits/bytes.hpp"

namespace tightwire {

/// The fields of a protobuf message by number, for reading a plan without libprotobuf. Throws
/// `PlanError` for a malformed message, and for a field of the wrong type or size.
class MessageView {
 public:
  /// Its fields, and those of each message read from it, are taken from `fields_left`.
  MessageView(Bytes message, std::size_t& fields_left);

  [[nodiscard]] bool has(std::uint32_t number) const noexcept;
  [[nodiscard]] std::uint64_t u64(std::uint32_t number) const;
  [[nodiscard]] std::uint32_t u32(std::uint32_t number, std::uint32_t absent = 0) const;
  [[nodiscard]] std::int32_t s32(std::uint32_t number) const;
  [[nodiscard]] bool flag(std::uint32_t number) const { return u64(number) != 0; }
  [[nodiscard]] double real(std::uint32_t number) const;
  [[nodiscard]] Bytes bytes(std::uint32_t number) const;
  [[nodiscard]] MessageView message(std::uint32_t number) const { return inner(bytes(number)); }
  [[nodiscard]] MessageView inner(Bytes message) const { return {message, *fields_left_}; }

  [[nodiscard]] std::vector<Bytes> all_bytes(std::uint32_t number) const;
  [[nodiscard]] std::vector<std::uint32_t> packed_u32(std::uint32_t number) const;
  [[nodiscard]] std::vector<std::uint64_t> packed_fixed64(std::uint32_t number) const;

 private:
  struct Entry {
    std::uint32_t number;
    std::optional<std::uint64_t> value;  ///< Empty for a length-delimited field.
    Bytes content;
  };

  [[nodiscard]] const Entry* last(std::uint32_t number) const noexcept;

  std::vector<Entry> entries_;
  std::size_t* fields_left_;
};

}  // namespace tightwire
