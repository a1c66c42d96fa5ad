#pragma once

// The contexts of one context map (spec, "Contexts").

#include "codec/bits/bytes.hpp"

namespace tightwire::context {

/// The first 128 are `level * 4 + own_held * 2 + near_held`.
inline constexpr Cell level_count = 32;
inline constexpr Cell after_fresh = 128;
inline constexpr Cell fresh = 129;
inline constexpr Cell calm = 130;
inline constexpr Cell very_calm = 131;
inline constexpr Cell text_of_same_length = 132;
inline constexpr Cell text_of_other_length = 133;
// These are read from a node's map, and the ones above from a lane's.
inline constexpr Cell reordered = 134;
inline constexpr Cell pairing = 135;
inline constexpr Cell settled = 136;
inline constexpr Cell exceptions_after_none = 137;
inline constexpr Cell exceptions_after_some = 138;
inline constexpr Cell count = 139;

/// All maps lie end to end, after this one context, which has plain bits and no symbol.
inline constexpr Cell plain = 0;

[[nodiscard]] constexpr Cell first_of_map(Cell map) noexcept { return 1 + map * count; }

}  // namespace tightwire::context

namespace tightwire {

/// How a text is sent: the symbols of the text contexts.
enum class TextMode : std::uint8_t { same, literal, recall, dictionary, patch };

}  // namespace tightwire
