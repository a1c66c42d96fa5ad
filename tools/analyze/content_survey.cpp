#include "tools/analyze/content_survey.hpp"

namespace tightwire {
namespace {

/// Whether equal bytes are about as rare as in noise. A short run cannot tell.
bool looks_random(Bytes bytes) {
  if (bytes.size() < 24) return false;
  std::array<std::size_t, 256> counts{};
  std::size_t equal_pairs = 0;
  for (const std::uint8_t byte : bytes) equal_pairs += counts[byte]++;
  const std::size_t expected = bytes.size() * (bytes.size() - 1) / 512;
  return equal_pairs <= expected + expected / 3 + 3;
}

}  // namespace

void ContentSurvey::add(Direction direction, Bytes datagram) {
  if (datagram.empty()) return;
  const DirectionPlan* const model = plan_.model_of(direction);
  if (model == nullptr || !transcoder_.scan(plan_, *model, datagram, frame_)) {
    add_text(datagram, true);
    return;
  }
  transcoder_.report_escapes(frame_);
  for (const Table& table : frame_.tables) add_texts(table);
  const std::optional<Bytes> restored = transcoder_.write(frame_);
  const std::string fault = restored ? judge.compare(direction, datagram, *restored) : "";
  if (!fault.empty()) throw std::runtime_error("a datagram would arrive wrong: " + fault);
}

void ContentSurvey::on_escape(const Node& /*node*/, const BoundCodec& bound) {
  const auto size = static_cast<double>(bound.codec.value_cells * sizeof(Cell));
  FieldCost& field = escaped[bound.name];
  ++field.escapes;
  field.escaped_bytes += size;
  opaque_bytes -= size;  // It travels among the exceptions, but the plan did read it.
}

void ContentSurvey::add_texts(const Table& table) {
  const Node& node = *table.node;
  const bool is_opaque = node.kind == NodeKind::opaque || node.index == plan_.exception_node;
  for (std::size_t lane = 0; lane < node.lane_count; ++lane) {
    if (node.lanes[lane].text_column == none) continue;
    for (std::size_t row = 0; row < table.rows; ++row)
      add_text(frame_.text_of(table, lane, row), is_opaque);
  }
}

void ContentSurvey::add_text(Bytes text, bool is_opaque) {
  if (is_opaque) opaque_bytes += static_cast<double>(text.size());
  if (looks_random(text)) random_bytes += static_cast<double>(text.size());
}

}  // namespace tightwire
