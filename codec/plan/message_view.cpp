#include "codec/plan/message_view.hpp"

#include <protozero/pbf_reader.hpp>

#include "codec/bits/varint.hpp"
#include "codec/plan/plan.hpp"

namespace tightwire {
namespace {

[[noreturn]] void refuse() { throw PlanError("it is damaged or not a plan"); }

std::uint32_t narrow(std::uint64_t value) {
  if (value > none) refuse();
  return static_cast<std::uint32_t>(value);
}

}  // namespace

MessageView::MessageView(Bytes message, std::size_t& fields_left) try : fields_left_(&fields_left) {
  protozero::pbf_reader reader(as_text(message).data(), message.size());
  while (reader.next()) {
    if (fields_left-- == 0) throw PlanError("it has more parts than a plan may");
    Entry& entry = entries_.emplace_back(Entry{reader.tag(), {}, {}});
    switch (reader.wire_type()) {
      case protozero::pbf_wire_type::varint: entry.value = reader.get_uint64(); break;
      case protozero::pbf_wire_type::fixed32: entry.value = reader.get_fixed32(); break;
      case protozero::pbf_wire_type::fixed64: entry.value = reader.get_fixed64(); break;
      default: {
        const protozero::data_view view = reader.get_view();
        entry.content = as_bytes({view.data(), view.size()});
      }
    }
  }
} catch (const protozero::exception&) {
  refuse();
}

const MessageView::Entry* MessageView::last(std::uint32_t number) const noexcept {
  for (std::size_t i = entries_.size(); i-- > 0;) {
    if (entries_[i].number == number) return &entries_[i];
  }
  return nullptr;
}

bool MessageView::has(std::uint32_t number) const noexcept { return last(number) != nullptr; }

std::uint64_t MessageView::u64(std::uint32_t number) const {
  const Entry* entry = last(number);
  if (entry == nullptr) return 0;
  if (!entry->value) refuse();
  return *entry->value;
}

std::uint32_t MessageView::u32(std::uint32_t number, std::uint32_t absent) const {
  if (!has(number)) return absent;
  if (absent == none && u64(number) == none) refuse();
  return narrow(u64(number));
}

std::int32_t MessageView::s32(std::uint32_t number) const {
  return static_cast<std::int32_t>(unzigzag(u32(number)));
}

double MessageView::real(std::uint32_t number) const { return std::bit_cast<double>(u64(number)); }

Bytes MessageView::bytes(std::uint32_t number) const {
  const Entry* entry = last(number);
  if (entry == nullptr) return {};
  if (entry->value) refuse();
  return entry->content;
}

std::vector<Bytes> MessageView::all_bytes(std::uint32_t number) const {
  std::vector<Bytes> all;
  for (const Entry& entry : entries_) {
    if (entry.number != number) continue;
    if (entry.value) refuse();
    all.push_back(entry.content);
  }
  return all;
}

std::vector<std::uint32_t> MessageView::packed_u32(std::uint32_t number) const {
  std::vector<std::uint32_t> all;
  const Bytes packed = bytes(number);
  const std::uint8_t* const end = packed.data() + packed.size();
  for (const std::uint8_t* at = packed.data(); at != end;) {
    const Varint varint = read_varint(at, end);
    if (varint.next == nullptr) refuse();
    all.push_back(narrow(varint.value));
    at = varint.next;
  }
  return all;
}

std::vector<std::uint64_t> MessageView::packed_fixed64(std::uint32_t number) const {
  const Bytes packed = bytes(number);
  if (packed.size() % 8 != 0) refuse();
  std::vector<std::uint64_t> all;
  for (std::size_t at = 0; at < packed.size(); at += 8)
    all.push_back(load<std::uint64_t>(&packed[at]));
  return all;
}

}  // namespace tightwire
