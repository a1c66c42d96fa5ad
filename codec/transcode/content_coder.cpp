#include "codec/transcode/content_coder.hpp"

#include <algorithm>

namespace tightwire {
namespace {

constexpr std::size_t shortest_patch = 4;

Bytes bytes_of(const Cell& word) noexcept {
  return {reinterpret_cast<const std::uint8_t*>(&word), sizeof word};
}

unsigned bits_for(std::size_t greatest) noexcept {
  return static_cast<unsigned>(std::bit_width(greatest));
}

}  // namespace

ContentCoder::Choice ContentCoder::choose(const Lane& lane, Bytes text, Bytes old) {
  if (std::ranges::equal(text, old)) return {TextMode::same};
  const auto entry = std::ranges::find(lane.dictionary, as_text(text));
  if (entry != lane.dictionary.end()) {
    return {TextMode::dictionary, static_cast<Cell>(entry - lane.dictionary.begin())};
  }
  Choice choice;
  if (may_remember(lane, text.size())) {
    const Cell slot = Memory::slot_of(text);
    const Memory::Advice advice = memory_->advise(slot, text, now_);
    if (advice == Memory::Advice::recall) return {TextMode::recall, slot};
    choice.remember = advice == Memory::Advice::remember;
  }
  const std::size_t shared = std::min(text.size(), old.size());
  while (choice.prefix < shared && text[choice.prefix] == old[choice.prefix]) ++choice.prefix;
  while (choice.prefix + choice.suffix < shared &&
         text[text.size() - 1 - choice.suffix] == old[old.size() - 1 - choice.suffix]) {
    ++choice.suffix;
  }
  if (choice.prefix + choice.suffix >= shortest_patch) choice.mode = TextMode::patch;
  return choice;
}

template <class Stream>
std::optional<TextMode> ContentCoder::code_text(Stream& stream, const Lane& lane,
                                                std::span<std::uint8_t> text, Bytes old) {
  Choice choice = Stream::encodes ? choose(lane, text, old) : Choice{};
  if (memory_ != nullptr || !lane.dictionary.empty()) {
    const Cell context =
        text.size() == old.size() ? context::text_of_same_length : context::text_of_other_length;
    choice.mode = static_cast<TextMode>(
        stream.symbol(lane.model.first_context + context, static_cast<Cell>(choice.mode)));
  }
  const auto copy_of = [&](Bytes source) -> std::optional<TextMode> {
    if (Stream::encodes) return choice.mode;
    if (source.size() != text.size()) return std::nullopt;
    copy_bytes(text.data(), source);
    return choice.mode;
  };
  switch (choice.mode) {
    case TextMode::same: return copy_of(old);
    case TextMode::recall:
      if (memory_ == nullptr) return std::nullopt;
      return copy_of(memory_->recall(stream.bits(Memory::slot_bits, choice.index), now_));
    case TextMode::dictionary:
      if (lane.dictionary.empty()) return std::nullopt;
      choice.index = stream.bits(bits_for(lane.dictionary.size() - 1), choice.index);
      if (choice.index >= lane.dictionary.size()) return std::nullopt;
      return copy_of(as_bytes(lane.dictionary[choice.index]));
    case TextMode::patch: {
      const std::size_t shared = std::min(text.size(), old.size());
      const std::size_t prefix = stream.bits(bits_for(shared), choice.prefix);
      const std::size_t suffix = stream.bits(bits_for(shared), choice.suffix);
      if (prefix + suffix > shared) return std::nullopt;
      copy_bytes(text.data(), old.first(prefix));
      copy_bytes(text.last(suffix).data(), old.last(suffix));
      stream.bytes(text.subspan(prefix, text.size() - prefix - suffix));
      break;
    }
    case TextMode::literal: stream.bytes(text); break;
    default: return std::nullopt;
  }
  if (may_remember(lane, text.size()) && stream.bits(1, choice.remember ? 1 : 0) != 0)
    remember_later(text);
  return choice.mode;
}

template std::optional<TextMode> ContentCoder::code_text(SymbolWriter&, const Lane&,
                                                         std::span<std::uint8_t>, Bytes);
template std::optional<TextMode> ContentCoder::code_text(SymbolReader&, const Lane&,
                                                         std::span<std::uint8_t>, Bytes);

void ContentCoder::write_word(Cell value, Cell& token, Cell& extra) {
  if (memory_ == nullptr) return;
  const Cell slot = Memory::slot_of(bytes_of(value));
  const Memory::Advice advice = memory_->advise(slot, bytes_of(value), now_);
  if (advice == Memory::Advice::literal) return;
  if (advice == Memory::Advice::recall) {
    token = token::make(token::context_of(token), symbol::recall, Memory::slot_bits);
    extra = slot;
  } else {
    token = token::make(token::context_of(token), symbol::remember, 32);
    extra = value;
    remember_later(bytes_of(value));
  }
}

std::optional<Cell> ContentCoder::read_word(SymbolReader& stream, Cell symbol) {
  if (memory_ != nullptr && symbol == symbol::remember) {
    const Cell word = stream.bits(32, 0);
    remember_later(bytes_of(word));
    return word;
  }
  if (memory_ == nullptr || symbol != symbol::recall) return std::nullopt;
  const Bytes word = memory_->recall(stream.bits(Memory::slot_bits, 0), now_);
  return word.size() == sizeof(Cell) ? std::optional(load<Cell>(word.data())) : std::nullopt;
}

void ContentCoder::remember_later(Bytes value) {
  to_remember_.push_back(static_cast<std::uint8_t>(value.size()));
  to_remember_.insert(to_remember_.end(), value.begin(), value.end());
}

bool ContentCoder::commit() {
  for (Bytes rest = to_remember_; !rest.empty(); rest = rest.subspan(1U + rest[0])) {
    memory_->remember(rest.subspan(1, rest[0]), now_);
  }
  return !to_remember_.empty();
}

}  // namespace tightwire
