#pragma once

#include "codec/link/header.hpp"
#include "codec/link/receive_window.hpp"

namespace tightwire {

/// A fragment piece starts with its kind, its index and the count.
inline constexpr std::size_t fragment_header_size = 3;

/// Joins the fragments of long bodies. They have consecutive packet numbers.
class Reassembly {
 public:
  static constexpr std::size_t max_body_size = max_datagram_size + 16;
  static constexpr std::size_t max_waiting_bytes = std::size_t{192} << 10;

  struct Body {
    SequenceNumber first = 0;
    std::size_t count = 0;
    Width width = Width::small;  ///< Of the first fragment's header.
    ByteBuffer bytes;
  };

  /// False if the piece is no sound fragment.
  [[nodiscard]] static bool is_sound(Bytes piece, SequenceNumber number) noexcept {
    return piece.size() > fragment_header_size && piece[1] < piece[2] && piece[1] < number;
  }

  /// Takes a sound fragment that `window` has just accepted. Returns the body that it completes.
  [[nodiscard]] const Body* add(Bytes piece, const Header& header, const ReceiveWindow& window);

  [[nodiscard]] std::size_t memory_used() const noexcept {
    return waiting_bytes_ + body_.bytes.capacity() + spare_.size() * largest_spare;
  }

 private:
  static constexpr std::size_t largest_spare = 2048;

  struct Fragment {
    SequenceNumber number, first;
    std::size_t count;
    Width width;
    ByteBuffer bytes;
  };

  void remove(std::size_t first, std::size_t count);

  std::vector<Fragment> waiting_;  ///< By number.
  std::vector<ByteBuffer> spare_;
  std::size_t waiting_bytes_ = 0;
  Body body_;
};

}  // namespace tightwire
