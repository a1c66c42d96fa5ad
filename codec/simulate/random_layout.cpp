#include "codec/simulate/random_layout.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace tightwire {
namespace {

/// A message of exactly `size` bytes, but for a size of 1.
ByteBuffer message_of(std::size_t size) {
  ByteBuffer message;
  for (std::size_t left = size; left >= 2; left = size - message.size()) {
    const std::size_t text = left < 100 ? left - 2 : 90;
    message.insert(message.end(), {0x0A, static_cast<std::uint8_t>(text)});
    message.resize(message.size() + text, 'x');
  }
  return message;
}

}  // namespace

RandomLayout::RandomLayout(Choices& choices) {
  for (std::vector<Part>& parts : layouts_) {
    std::vector<std::size_t> unused;
    const auto take_number = [&](std::size_t most) -> std::optional<std::size_t> {
      if (unused.empty()) return std::nullopt;
      std::swap(unused[choices.below(unused.size())], unused.back());
      const std::size_t index = unused.back();
      unused.pop_back();
      parts[index].most = most;
      return index;
    };
    const bool is_innermost = &parts == &layouts_.back();
    for (std::size_t count = 2 + choices.below(6); parts.size() < count;) {
      Part part{unused.empty() || choices.one_in(3) ? Kind::number
                                                    : static_cast<Kind>(1 + choices.below(7))};
      if (is_innermost && part.kind >= Kind::layout && part.kind <= Kind::repeat)
        part.kind = Kind::message;
      if (part.kind == Kind::number) {
        part.number = {choices.among<std::size_t>({0, 0, 0, 1, 2, 3, 4, 8}), choices.one_in(2)};
        unused.push_back(parts.size());
      } else if (part.kind >= Kind::align) {
        part.size = choices.among<std::size_t>({2, 4, 16, 150});
      } else {
        if (part.kind >= Kind::choice) part.selector = take_number(2);
        if (part.kind != Kind::repeat && !choices.one_in(5)) part.length = take_number(250);
        if (part.kind != Kind::repeat && !part.length && !choices.one_in(3)) part.size = 140;
        part.includes_header = part.length && choices.one_in(4);
      }
      parts.push_back(part);
    }
  }
}

std::string RandomLayout::text_of(std::size_t layout, std::size_t index) const {
  const Part& part = layouts_[layout][index];
  const std::string inner = fmt::format("'l{}'", layout + 1);
  const std::string selector = fmt::format("'f{}_{}'", layout, part.selector.value_or(0));
  std::string text;
  switch (part.kind) {
    case Kind::number:
      return fmt::format("field = 'f{}_{}', type = '{}'", layout, index, part.number.name());
    case Kind::align: return fmt::format("align = {}", part.size);
    case Kind::pad_to: return fmt::format("pad_to = {}", part.size);
    case Kind::repeat: return fmt::format("repeat = {}, count = {}", inner, selector);
    case Kind::bytes: text = fmt::format("bytes = 'b{}'", index); break;
    case Kind::message: text = "message = 'M'"; break;
    case Kind::layout: text = "layout = " + inner; break;
    case Kind::choice:
      text = fmt::format("switch = {}, cases = {{ 0 = 'M', 1 = {} }}", selector, inner);
  }
  if (part.size != 0) text += fmt::format(", size = {}", part.size);
  if (!part.length) return text;
  return text + fmt::format(", size = 'f{}_{}', includes_header = {}", layout, *part.length,
                            part.includes_header);
}

Game RandomLayout::compile() const {
  std::string profile = "to_client.framing = 'l0'\n[layouts]\n";
  for (std::size_t layout = 0; layout < layouts_.size(); ++layout) {
    std::vector<std::string> parts(layouts_[layout].size());
    for (std::size_t i = 0; i < parts.size(); ++i) parts[i] = text_of(layout, i);
    profile += fmt::format("l{} = [{{ {} }}]\n", layout, fmt::join(parts, " }, { "));
  }
  return {"syntax = 'proto3'; message M { repeated string s = 1; }", profile, "M"};
}

ByteBuffer RandomLayout::write(std::size_t layout, std::size_t room, Choices& choices) const {
  ByteBuffer record;
  std::vector<std::size_t> values;
  const auto append = [&](const ByteBuffer& bytes) {
    record.insert(record.end(), bytes.begin(), bytes.end());
  };
  for (const Part& part : layouts_[layout]) {
    values.push_back(choices.bits(choices.one_in(2) ? 1 : 8) % part.most);
    const std::size_t used = record.size();
    std::size_t size = part.size != 0 ? part.size : room - std::min(room, used);
    if (part.length) size = values[*part.length];
    if (part.includes_header) size -= std::min(size, used);
    if (part.kind == Kind::number) {
      part.number.write(values.back(), record);
    } else if (part.kind >= Kind::align) {
      record.resize(part.kind == Kind::align ? (used + size - 1) / size * size
                                             : std::max(used, size));
    } else if (part.kind == Kind::repeat) {
      for (std::size_t i = 0; i < values[part.selector.value_or(0)]; ++i)
        append(write(layout + 1, 0, choices));
    } else if (part.kind == Kind::layout ||
               (part.kind == Kind::choice && values[part.selector.value_or(0)] == 1)) {
      append(write(layout + 1, size, choices));
    } else {
      append(message_of(size));
    }
  }
  return record;
}

}  // namespace tightwire
