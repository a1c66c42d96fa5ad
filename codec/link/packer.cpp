#include "codec/link/packer.hpp"

#include "codec/bits/varint.hpp"

namespace tightwire {
namespace {

/// A kind, a length and a baseline's name.
constexpr std::size_t max_raw_overhead = 11;

std::size_t size_of(Preamble preamble) noexcept { return (preamble.count + 7) / 8; }

/// A kept piece names a baseline too, though it does not use it, so that older ones are retired.
std::uint8_t* write_raw(Bytes datagram, bool is_last, std::optional<Preamble> kept,
                        std::uint8_t* to) noexcept {
  const PieceKind with_length = kept ? PieceKind::kept : PieceKind::raw;
  const PieceKind to_the_end = kept ? PieceKind::kept_rest : PieceKind::raw_rest;
  *to++ = static_cast<std::uint8_t>(is_last ? to_the_end : with_length);
  if (kept) to = store_little(to, kept->bits, size_of(*kept));
  if (!is_last) to = write_varint(to, datagram.size());
  return copy_bytes(to, datagram);
}

void tell_observer(Workspace& work, bool sent) {
  if (CodingObserver* observer = work.transcoder.coding_observer()) observer->on_outcome(sent);
}

}  // namespace

Packer::Packer(const Plan* plan, Direction direction) noexcept
    : plan_(plan),
      model_(plan != nullptr ? plan->model_of(direction) : nullptr),
      direction_(direction),
      baselines_(model_ != nullptr ? model_->baseline_bytes : 0) {}

void Packer::pack(std::span<const Bytes> datagrams, std::size_t shared_size, Outlet& outlet,
                  Io& io) {
  Workspace& work = io.work;
  struct {
    std::size_t size, pieces, cells, datagram_bytes;
    bool ends_coded;
  } body{};
  const auto flush = [&] {
    // A coded piece often ends in a few zero bits and padding, which the receiver takes as read.
    if (body.ends_coded && work.outgoing_body[body.size - 1] == 0) --body.size;
    if (body.pieces != 0) outlet.send_body({work.outgoing_body.data(), body.size}, io);
    body = {};
  };

  for (const Bytes& datagram : datagrams) {
    if (datagram.size() > max_datagram_size) continue;
    const bool is_last = &datagram == &datagrams.back();
    std::uint8_t* const start =
        room_for(work.outgoing_body, shared_size + datagram.size() + max_raw_overhead);
    Piece piece;
    std::size_t restored_size = datagram.size();
    if (model_ != nullptr && !datagram.empty()) {
      __builtin_prefetch(datagram.data());
      baselines_.prefetch_acknowledged();
      piece.entry.frame = work.pool(direction_).take();
      const std::optional<std::size_t> size =
          work.transcoder.scan(*plan_, *model_, datagram, *piece.entry.frame);
      if (!size) work.pool(direction_).give(std::move(piece.entry.frame));
      restored_size = size.value_or(restored_size);
    }
    const std::size_t cells = piece.entry.frame ? piece.entry.frame->cost() : 0;
    if (body.pieces == max_pieces || body.cells + cells > max_cells ||
        body.datagram_bytes + restored_size > max_datagram_size) {
      flush();
    }

    piece.entry.id = {outlet.next_sequence(), static_cast<std::uint32_t>(body.pieces)};
    write_piece(datagram, is_last, piece, start + body.size, work);
    if (body.pieces != 0 && body.size + piece.size > shared_size) {
      tell_observer(work, false);
      flush();
      piece.entry.id = {outlet.next_sequence(), 0};
      write_piece(datagram, is_last, piece, start, work);
    }
    const bool costs_more =
        commit(piece, {start + body.size, piece.size}, max_cells - body.cells, work) > cells;
    body = {body.size + piece.size, body.pieces + 1, body.cells + cells,
            body.datagram_bytes + restored_size, piece.is_coded};
    // The receiver would have less cost left than is counted here, and could reject the next piece.
    if (body.size >= shared_size || costs_more) flush();
  }
  flush();
}

void Packer::write_piece(Bytes datagram, bool is_last, Piece& piece, std::uint8_t* to,
                         Workspace& work) {
  Baselines::Entry& entry = piece.entry;
  std::optional<Preamble> name;
  piece.is_coded = false;
  if (entry.frame) {
    entry.stream = entry.frame->stream();
    const Baselines::Entry* const base = baselines_.best_for(entry.stream, entry.id.packet());
    History history{nullptr, 0, &memory_, entry.id.packet()};
    if (base != nullptr)
      history = {base->frame.get(), entry.id.packet() - base->id.packet(), &memory_,
                 entry.id.packet()};
    entry.retires_before = base != nullptr && base->stream == entry.stream ? base->id : FrameId{};
    name =
        name_baseline(base != nullptr ? std::optional(base->id) : std::nullopt, entry.id.packet());

    const std::optional<Bytes> coded = work.transcoder.encode(*plan_, *entry.frame, history, *name);
    if (coded && coded->size() <= 1 + size_of(*name) + datagram.size()) {
      piece.is_coded = true;
      piece.size = coded->size();
      copy_bytes(to, *coded);
      return;
    }
    // The game reads the same values as if it had been coded, unless that would take more bytes.
    const std::optional<Bytes> restored = work.transcoder.write(*entry.frame);
    if (restored && restored->size() <= datagram.size()) datagram = *restored;
  }
  piece.datagram_size = datagram.size();
  piece.size = static_cast<std::size_t>(write_raw(datagram, is_last, name, to) - to);
}

std::size_t Packer::commit(Piece& piece, Bytes written, std::size_t cost_left, Workspace& work) {
  Baselines::Entry& entry = piece.entry;
  tell_observer(work, piece.is_coded);
  if (piece.is_coded) {
    work.transcoder.commit_encoded();
    work.transcoder.report_escapes(*entry.frame);
  } else {
    work.counters.raw_sent += model_ != nullptr && piece.datagram_size != 0 ? 1 : 0;
    if (!entry.frame) return 0;
    if (!work.transcoder.scan(*plan_, *model_, written.last(piece.datagram_size), *entry.frame) ||
        entry.frame->cost() > cost_left) {
      work.pool(direction_).give(std::move(entry.frame));
      return cost_left + 1;
    }
    entry.frame->forget_history();
    // The receiver sees only this frame's stream.
    if (entry.frame->stream() != entry.stream)
      entry = {entry.id, {}, entry.frame->stream(), std::move(entry.frame)};
  }
  entry.weight = entry.frame->weight();
  const std::size_t cost = entry.frame->cost();
  baselines_.add_sent(std::move(entry), work.pool(direction_));
  return cost;
}

void Packer::acknowledge(SequenceNumber first, SequenceNumber last, Workspace& work) {
  baselines_.acknowledge(first, last, work.pool(direction_));
  memory_.acknowledge(first, last);
}

}  // namespace tightwire
