#include "codec/link/unpacker.hpp"

#include "codec/bits/varint.hpp"

namespace tightwire {

Unpacker::Unpacker(const Plan* plan, Direction direction) noexcept
    : plan_(plan),
      model_(plan != nullptr ? plan->model_of(direction) : nullptr),
      direction_(direction),
      baselines_(model_ != nullptr ? model_->baseline_bytes : 0) {}

bool Unpacker::unpack(Bytes body, SequenceNumber number, Io& io) {
  std::uint8_t* const padded =
      room_for(io.work.incoming_body, body.size() + 1 + BitReader::overread);
  *copy_bytes(padded, body) = 0;
  BitReader bits{padded};
  Budget budget;
  for (std::uint32_t piece = 0; bits.bytes_read() < body.size(); ++piece) {
    if (piece == max_pieces) return false;
    const FrameId id(number, piece);
    bits.position = 8 * bits.bytes_read();
    const bool is_coded = is_coded_piece(padded[bits.bytes_read()]);
    bits.size = body.size() + (is_coded ? 1 : 0);
    const std::optional<Bytes> datagram =
        is_coded ? read_coded(bits, id, budget, io.work) : read_raw(bits, id, budget, io.work);
    if (!datagram || datagram->size() > budget.bytes) return false;
    budget.bytes -= datagram->size();
    io.output.on_datagram(*datagram);
  }
  return true;
}

std::optional<Bytes> Unpacker::read_coded(BitReader& bits, FrameId id, Budget& budget,
                                          Workspace& work) {
  if (model_ == nullptr) return std::nullopt;
  History history{nullptr, 0, &memory_, id.packet()};
  const std::optional<FrameId> named = read_baseline_name(bits, id.packet());
  if (named) {
    const Baselines::Entry* const base = baselines_.find(*named);
    if (base == nullptr) return std::nullopt;
    history.baseline = base->frame.get();
    history.age = id.packet() - named->packet();
  }
  std::unique_ptr<Frame> frame = work.pool(direction_).take();
  std::optional<Bytes> datagram;
  if (work.transcoder.decode(*plan_, *model_, bits, history, budget.cells, *frame)) {
    datagram = work.transcoder.write(*frame);
  }
  if (!datagram) {
    work.pool(direction_).give(std::move(frame));
    return std::nullopt;
  }
  budget.cells -= frame->cost();
  news.needs_run |= work.transcoder.commit_decoded();
  work.transcoder.report_escapes(*frame);
  keep(std::move(frame), id, named, work);
  return datagram;
}

std::optional<Bytes> Unpacker::read_raw(BitReader& bits, FrameId id, Budget& budget,
                                        Workspace& work) {
  const auto kind = static_cast<PieceKind>(bits.read(8));
  const bool is_kept = kind == PieceKind::kept || kind == PieceKind::kept_rest;
  if (kind > PieceKind::kept || (is_kept && model_ == nullptr)) return std::nullopt;
  const std::optional<FrameId> named =
      is_kept ? read_baseline_name(bits, id.packet()) : std::nullopt;
  if (bits.overran()) return std::nullopt;

  Bytes datagram(bits.data + bits.bytes_read(), bits.data + bits.size);
  if (kind == PieceKind::raw || kind == PieceKind::kept) {
    const std::uint8_t* const end = bits.data + bits.size;
    const Varint length = read_varint(datagram.data(), end);
    if (!length.canonical || length.value > static_cast<std::size_t>(end - length.next))
      return std::nullopt;
    datagram = {length.next, static_cast<std::size_t>(length.value)};
  }
  if (datagram.size() > budget.bytes) return std::nullopt;
  bits.position = 8 * (static_cast<std::size_t>(datagram.data() - bits.data) + datagram.size());
  work.counters.raw_received += model_ != nullptr && !datagram.empty() ? 1 : 0;
  if (!is_kept) return datagram;

  std::unique_ptr<Frame> frame = work.pool(direction_).take();
  const bool modelled =
      budget.cells != 0 && work.transcoder.scan(*plan_, *model_, datagram, *frame);
  if (modelled && frame->cost() <= budget.cells) {
    budget.cells -= frame->cost();
    frame->forget_history();
    keep(std::move(frame), id, named, work);
  } else {
    budget.cells = 0;  // A scan that fails may have taken as long as any.
    work.pool(direction_).give(std::move(frame));
  }
  return datagram;
}

void Unpacker::keep(std::unique_ptr<Frame> frame, FrameId id, std::optional<FrameId> named,
                    Workspace& work) {
  const std::uint64_t stream = frame->stream();
  const Baselines::Entry* const base = named ? baselines_.find(*named) : nullptr;
  news.needs_run |= news.has_baseline && stream != last_stream_;
  news.has_baseline = true;
  last_stream_ = stream;
  const std::size_t weight = frame->weight();
  baselines_.add_received({id, base != nullptr && base->stream == stream ? base->id : FrameId{},
                           stream, std::move(frame), weight},
                          work.pool(direction_));
}

void Unpacker::release(const ReceiveWindow& window, Workspace& work) {
  baselines_.drop_retired(work.pool(direction_), [&](SequenceNumber kept, SequenceNumber retired) {
    return window.awaits_any_between(kept, retired);
  });
}

}  // namespace tightwire
