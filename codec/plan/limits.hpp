#pragma once

// The limits of format version 1. A datagram past one travels raw; a plan past one is refused.

#include <cstddef>
#include <cstdint>

namespace tightwire {

inline constexpr std::uint32_t format_version = 1;

inline constexpr std::size_t max_datagram_size = 65507;
inline constexpr std::size_t max_cells = std::size_t{1} << 18;  ///< In a datagram, and in a packet.
inline constexpr std::size_t max_text_size = std::size_t{1} << 17;
inline constexpr std::size_t max_tables = 4096;
inline constexpr std::size_t max_depth = 64;

inline constexpr std::size_t max_plan_size = std::size_t{32} << 20;
inline constexpr std::size_t max_plan_fields = std::size_t{1} << 20;  ///< Protobuf fields, in all.
inline constexpr std::size_t max_nodes = 65536;
inline constexpr std::size_t max_columns = 16384;
inline constexpr std::size_t max_fields =
    16384;  ///< In a node, those of inlined messages included.
inline constexpr std::size_t max_inline_depth = 8;
inline constexpr std::size_t max_entropy_tables = 256;
inline constexpr std::size_t max_context_maps = 4096;
inline constexpr std::size_t max_dictionary_size = 256;
inline constexpr std::size_t max_constants = 4;
inline constexpr std::size_t max_baseline_bytes = std::size_t{64} << 20;

}  // namespace tightwire
