#include "codec/simulate/random_framing.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "codec/bits/varint.hpp"

namespace tightwire {
namespace {

/// The type is 5 in the low four bits, and the others are flags.
constexpr std::uint8_t message_type = 5;

}  // namespace

std::string RandomFraming::Number::name() const {
  if (size <= 1) return size == 0 ? "varint" : "u8";
  return fmt::format("u{}{}", 8 * size, big_endian ? "be" : "le");
}

void RandomFraming::Number::write(std::uint64_t value, ByteBuffer& to) const {
  std::array<std::uint8_t, max_varint_size> bytes{};
  std::uint8_t* const end =
      size == 0 ? write_varint(bytes.data(), value)
                : (big_endian ? store_big : store_little)(bytes.data(), value, size);
  to.insert(to.end(), bytes.data(), end);
}

std::optional<std::uint64_t> RandomFraming::Number::read(Bytes& from) const {
  const Varint varint = read_varint(from.data(), from.data() + from.size());
  if (size == 0 ? varint.next == nullptr : from.size() < size) return std::nullopt;
  const std::uint64_t value =
      size == 0 ? varint.value : (big_endian ? load_big : load_little)(from.data(), size);
  from = from.subspan(size == 0 ? static_cast<std::size_t>(varint.next - from.data()) : size);
  return value;
}

RandomFraming::RandomFraming(Choices& choices) : is_bare_(false) {
  for (std::size_t count = choices.below(4); count > 0; --count)
    header_.push_back({choices.among<std::size_t>({0, 1, 2, 3, 4, 8}), choices.one_in(2)});
  has_type_ = choices.one_in(2);
  if (!choices.one_in(3)) {
    length_ = Number{choices.among<std::size_t>({0, 0, 2, 3, 4}), choices.one_in(2)};
    length_includes_header_ = length_->size != 0 && choices.one_in(2);
    repeats_ = choices.one_in(2);
    counts_ = repeats_ && choices.one_in(2);
    align_ = choices.among<std::size_t>({0, 0, 4, 16});
  }
  trailer_ = choices.among<std::size_t>({0, 0, 4, 32});
}

std::string RandomFraming::direction(const std::string& message) const {
  if (is_bare_) return fmt::format("message = \"{}\"\n", message);
  std::string parts;
  for (std::size_t i = 0; i < header_.size(); ++i)
    parts += fmt::format(R"({{ field = "h{}", type = "{}" }}, )", i, header_[i].name());
  if (!repeats_) parts += R"({ field = "only", type = "u8" }, )";
  if (counts_) parts += R"({ field = "n", type = "u8" }, { repeat = "record", count = "n" })";
  if (!counts_)
    parts += repeats_ ? R"({ repeat = "record" })"
                      : R"({ switch = "only", cases = { 0 = "record" }, default = "record" })";
  if (trailer_ != 0) parts += fmt::format(", {{ trailer = {}, covers_body = false }}", trailer_);
  return "framing = [" + parts + "]\n";
}

std::string RandomFraming::layouts(const std::string& message) const {
  if (is_bare_) return "";
  std::string parts;
  std::string size;
  if (has_type_) parts += R"({ field = "t", type = "u8", bits = { type = 0x0F } }, )";
  if (length_) {
    parts += fmt::format(R"({{ field = "length", type = "{}" }}, )", length_->name());
    size = fmt::format(R"(, size = "length", includes_header = {})", length_includes_header_);
  }
  parts += has_type_ ? fmt::format(R"({{ switch = "type", cases = {{ {} = "{}" }}{} }})",
                                   message_type, message, size)
                     : fmt::format(R"({{ message = "{}"{} }})", message, size);
  if (align_ != 0) parts += fmt::format(", {{ align = {} }}", align_);
  return "[layouts]\nrecord = [" + parts + "]\n";
}

ByteBuffer RandomFraming::wrap(const std::vector<ByteBuffer>& messages, std::uint32_t tick) const {
  ByteBuffer datagram;
  for (std::size_t i = 0; i < header_.size(); ++i)
    header_[i].write(i == 1 ? 0x1122334455667788 : tick * (i + 1), datagram);
  if (counts_ || (!repeats_ && !is_bare_))
    datagram.push_back(static_cast<std::uint8_t>(messages.size()));
  for (const ByteBuffer& message : messages) {
    ByteBuffer record;
    if (has_type_) record.push_back(static_cast<std::uint8_t>(message_type | tick / 8 << 4));
    if (length_)
      length_->write(message.size() + (length_includes_header_ ? record.size() + length_->size : 0),
                     record);
    record.insert(record.end(), message.begin(), message.end());
    if (align_ != 0) record.resize((record.size() + align_ - 1) / align_ * align_);
    datagram.insert(datagram.end(), record.begin(), record.end());
  }
  const ByteBuffer trailer = Choices(tick).bytes(trailer_);
  datagram.insert(datagram.end(), trailer.begin(), trailer.end());
  return datagram;
}

std::optional<RandomFraming::Contents> RandomFraming::unwrap(Bytes datagram) const {
  if (datagram.size() < trailer_) return std::nullopt;
  Contents contents{{datagram.end() - static_cast<std::ptrdiff_t>(trailer_), datagram.end()}, {}};
  Bytes rest = datagram.first(datagram.size() - trailer_);
  const auto keep = [&](const Number& number) {
    const std::optional<std::uint64_t> value = number.read(rest);
    if (value) number.write(*value, contents.other_bytes);
    return value.has_value();
  };
  if (!std::ranges::all_of(header_, keep) || ((counts_ || (!repeats_ && !is_bare_)) && !keep({1})))
    return std::nullopt;
  while (repeats_ ? !rest.empty() : contents.messages.empty()) {
    const std::size_t before = rest.size();
    if (has_type_ && !keep({1})) return std::nullopt;
    const std::optional<std::uint64_t> length = length_ ? length_->read(rest) : rest.size();
    if (!length) return std::nullopt;
    const std::size_t size = *length - (length_includes_header_ ? before - rest.size() : 0);
    const std::size_t padding = align_ == 0 ? 0 : (0 - (before - rest.size() + size)) % align_;
    if (size > rest.size() || padding > rest.size() - size) return std::nullopt;
    contents.messages.emplace_back(rest.begin(), rest.begin() + static_cast<std::ptrdiff_t>(size));
    rest = rest.subspan(size + padding);
  }
  return rest.empty() ? std::optional(contents) : std::nullopt;
}

}  // namespace tightwire
