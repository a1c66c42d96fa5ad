#pragma once

#include <optional>
#include <string>

#include "codec/simulate/choices.hpp"

namespace tightwire {

/// A made-up framing, which writes and reads its datagrams without the codec's help.
class RandomFraming {
 public:
  /// Bare messages.
  RandomFraming() = default;
  explicit RandomFraming(Choices& choices);

  struct Number {
    std::size_t size = 0;  ///< 0 for a varint.
    bool big_endian = false;

    [[nodiscard]] std::string name() const;
    void write(std::uint64_t value, ByteBuffer& to) const;
    [[nodiscard]] std::optional<std::uint64_t> read(Bytes& from) const;
  };

  struct Contents {
    ByteBuffer other_bytes;  ///< All but the messages, their lengths and the padding.
    std::vector<ByteBuffer> messages;
  };

  /// The profile's lines for one direction that carries `message`, and the layouts that it needs.
  [[nodiscard]] std::string direction(const std::string& message) const;
  [[nodiscard]] std::string layouts(const std::string& message) const;

  [[nodiscard]] std::size_t most_messages() const noexcept { return repeats_ ? 3 : 1; }
  [[nodiscard]] ByteBuffer wrap(const std::vector<ByteBuffer>& messages, std::uint32_t tick) const;
  [[nodiscard]] std::optional<Contents> unwrap(Bytes datagram) const;

 private:
  bool is_bare_ = true;
  std::vector<Number> header_;
  bool has_type_ = false;
  std::optional<Number> length_;
  bool length_includes_header_ = false;
  bool repeats_ = false;
  bool counts_ = false;
  std::size_t align_ = 0;
  std::size_t trailer_ = 0;
};

}  // namespace tightwire
