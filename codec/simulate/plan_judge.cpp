#include "codec/simulate/plan_judge.hpp"

#include <algorithm>
#include <protozero/pbf_reader.hpp>

#include "codec/transcode/layout_scanner.hpp"

namespace tightwire {
namespace {

void read_value(const BoundCodec& bound, Row row, std::vector<Number>& numbers) {
  std::array<Cell, max_codec_cells> cells;  // NOLINT(*-member-init): filled as far as it is read.
  for (std::size_t i = 0; i < bound.codec.value_cells; ++i) cells[i] = row[bound.value_column + i];
  read_numbers(bound.codec.type, {cells.data(), bound.codec.value_cells}, numbers);
  for (const OptionalPart& part : bound.optional_parts) {
    const std::array preset{static_cast<Cell>(part.default_bits),
                            static_cast<Cell>(part.default_bits >> 32)};
    if (!row.holds(part.present)) numbers[part.part] = numbers_in(bound.codec, preset)[0];
  }
}

/// Also true of bytes that are no whole fields, such as the rest of a packed run.
bool has_known_field(const Node& node, std::string_view fields) try {
  for (protozero::pbf_reader reader(fields.data(), fields.size()); reader.next(); reader.skip()) {
    if (std::ranges::any_of(node.fields,
                            [&](const Field& each) { return each.tag >> 3 == reader.tag(); }))
      return true;
  }
  return node.kind != NodeKind::message;
} catch (const protozero::exception&) {
  return true;
}

}  // namespace

std::string PlanJudge::compare(Direction direction, Bytes sent, Bytes got) {
  const DirectionPlan* const model = plan_.model_of(direction);
  const auto scan = [&](Bytes datagram, Side& side) {
    side.frame.clear();
    return scan_datagram(plan_, plan_.nodes[model->root], datagram, side.sheets, side.frame);
  };
  if (model == nullptr || !scan(sent, sent_))
    return std::ranges::equal(sent, got) ? "" : "a datagram that the plan does not model differs";
  if (got.empty() &&
      plan_.nodes[model->root].kind == NodeKind::message) {  // All of it rounded to zero.
    got_.sheets.clear();
    (void)got_.sheets.add_row(*got_.sheets.add_root(plan_.nodes[model->root]));
  } else if (!scan(got, got_)) {
    return "it does not fit the plan";
  }

  // A field that rounds to zero and is left out can bring a later, misplaced one into order.
  const auto text_in = [](const Side& side) {
    return [&side](const Exception& each) {
      return as_text(side.frame.text_at(each.offset, each.length));
    };
  };
  if (!std::ranges::equal(sent_.sheets.exceptions, got_.sheets.exceptions, {}, text_in(sent_),
                          text_in(got_))) {
    const auto is_misplaced = [&](const Exception& each) {
      return has_known_field(*sent_.sheets[each.sheet].node, text_in(sent_)(each));
    };
    return std::ranges::any_of(sent_.sheets.exceptions, is_misplaced) ? ""
                                                                      : "an unknown field differs";
  }
  return compare_sheets(sent_.sheets[0], got_.sheets[0]);
}

std::string PlanJudge::compare_sheets(const Sheet& sent, const Sheet& got) {
  const Node& node = *sent.node;
  std::string fault = sent.rows == got.rows ? "" : node.name + " has another count";
  for (std::size_t row = 0; row < sent.rows && fault.empty(); ++row) {
    fault = compare_rows(node, {sent.cells + row, sent.stride}, {got.cells + row, got.stride});
  }
  for (std::size_t child = 0; child < node.children.size() && fault.empty(); ++child) {
    if (sent.children[child] != 0 && got.children[child] != 0)
      fault = compare_sheets(sent_.sheets[sent.children[child]], got_.sheets[got.children[child]]);
  }
  return fault;
}

std::string PlanJudge::compare_rows(const Node& node, Row sent, Row got) {
  for (std::size_t index = 0; index < node.lane_count; ++index) {
    const Lane& lane = node.lanes[index];
    const bool has_same_text = lane.text_column == none ||
                               as_text(sent_.frame.text_at(sent[lane.text_column], sent[index])) ==
                                   as_text(got_.frame.text_at(got[lane.text_column], got[index]));
    if (sent[index] != got[index] || !has_same_text) return lane.name + " differs";
  }
  for (const BoundCodec& bound : node.codecs) {
    const CodecKind kind = bound.codec.kind;
    if (kind == CodecKind::common || kind == CodecKind::common_text || kind == CodecKind::cell)
      continue;
    read_value(bound, sent, sent_.numbers);
    read_value(bound, got, got_.numbers);
    std::string fault = errors.judge(bound, sent_.numbers, got_.numbers);
    if (!fault.empty()) return fault;
  }
  return "";
}

}  // namespace tightwire
