#pragma once

// Lets a kernel be written once for one cell and for a vector of cells. Kernel files are built once
// for each instruction set, so all that they call must be always inlined or live in the variant's
// own namespace: the linker would otherwise be free to give every caller the AVX copy.

#include <cmath>

#include "codec/bits/bytes.hpp"

#ifndef TIGHTWIRE_VARIANT
#define TIGHTWIRE_VARIANT portable
#endif
#ifdef TIGHTWIRE_PACK_WIDTH
#include <immintrin.h>
#endif

namespace tightwire::TIGHTWIRE_VARIANT {

/// Adding this to a double below 2^51 leaves the nearest integer, ties to even, in its low bits.
inline constexpr double rounding_bias = 6755399441055744.0;

struct One {
  static constexpr std::size_t width = 1;
  using Cells = std::uint32_t;
  using Signed = std::int32_t;
  using Reals = double;

  static Cells load_cells(const Cell* from) { return load<Cells>(from); }
  static void store_cells(Cell* to, Cells cells) { store(to, cells); }
  static Cells load_bytes(const std::uint8_t* from) { return *from; }
  static void store_bytes(std::uint8_t* to, Cells cells) { *to = static_cast<std::uint8_t>(cells); }
  static Signed as_signed(Cells cells) { return static_cast<Signed>(cells); }
  static Reals from_integer(Cells cells) { return as_signed(cells); }
  static Reals from_float(Cells bits) { return static_cast<double>(load<float>(&bits)); }
  static Cells to_float(Reals reals) {
    const auto narrow = static_cast<float>(reals);
    return load<Cells>(&narrow);
  }
  static Cells low_half(Reals reals) { return load<Cells>(&reals); }
  static Reals sqrt(Reals reals) { return std::sqrt(reals); }
  static Reals abs(Reals reals) { return std::fabs(reals); }
  static Cells bit_length(Cells cells) {
    return static_cast<Cells>(63 - __builtin_clzll(std::uint64_t{cells} * 2 + 1));
  }
  static bool narrow(bool mask) { return mask; }
  static bool any(Cells cells) { return cells != 0; }
  static Cells indexes() { return 0; }
  /// Each index is below 4.
  static Reals pick(const double* four, Cells indexes) { return four[indexes]; }
};

#ifdef TIGHTWIRE_PACK_WIDTH
struct Four {
  static constexpr std::size_t width = 4;
  using Cells [[gnu::vector_size(16)]] = std::uint32_t;
  using Signed [[gnu::vector_size(16)]] = std::int32_t;
  using Reals [[gnu::vector_size(32)]] = double;

  static Cells load_cells(const Cell* from) { return load<Cells>(from); }
  static void store_cells(Cell* to, Cells cells) { store(to, cells); }
  static Cells load_bytes(const std::uint8_t* from) {
    return Cells(_mm_cvtepu8_epi32(_mm_cvtsi32_si128(load<int>(from))));
  }
  static void store_bytes(std::uint8_t* to, Cells cells) {
    store(to, _mm_cvtsi128_si32(_mm_shuffle_epi8(__m128i(cells), _mm_set1_epi32(0x0C080400))));
  }
  static Signed as_signed(Cells cells) { return Signed(cells); }
  static Reals from_integer(Cells cells) { return _mm256_cvtepi32_pd(__m128i(cells)); }
  static Reals from_float(Cells bits) { return _mm256_cvtps_pd(__m128(bits)); }
  static Cells to_float(Reals reals) { return Cells(_mm256_cvtpd_ps(reals)); }
  static Cells low_half(Reals reals) {
    const __m256i evens = _mm256_setr_epi32(0, 2, 4, 6, 0, 2, 4, 6);
    return Cells(_mm256_castsi256_si128(_mm256_permutevar8x32_epi32(__m256i(reals), evens)));
  }
  static Reals sqrt(Reals reals) { return _mm256_sqrt_pd(reals); }
  static Reals abs(Reals reals) { return _mm256_andnot_pd(_mm256_set1_pd(-0.0), reals); }
  static Cells bit_length(Cells cells) {
#if TIGHTWIRE_PACK_WIDTH == 8
    return 32 - Cells(_mm_lzcnt_epi32(__m128i(cells)));
#else
    // A float's exponent is the answer, once no run of ones can round it up.
    const Cells exponent = Cells(_mm_cvtepi32_ps(__m128i(cells & ~(cells >> 1)))) >> 23 & 0xFF;
    const Cells length = as_signed(cells) < 0 ? Cells{} + 32 : exponent - 126;
    return cells == 0 ? Cells{} : length;
#endif
  }
  static Signed narrow(auto mask) { return Signed(low_half(Reals(mask))); }
  static bool any(Cells cells) { return _mm_testz_si128(__m128i(cells), __m128i(cells)) == 0; }
  static Cells indexes() { return Cells{0, 1, 2, 3}; }
  static Reals pick(const double* four, Cells indexes) {
    const __m256i low = _mm256_cvtepu32_epi64(__m128i(indexes * 2));
    const __m256i halves = low | _mm256_slli_epi64(low + 1, 32);
    return Reals(_mm256_permutevar8x32_epi32(load<__m256i>(four), halves));
  }
};

/// One cell in a vector, whose selections are never branches that the game's data could mislead.
struct Lone : Four {
  static constexpr std::size_t width = 1;

  static Cells load_cells(const Cell* from) { return Cells(_mm_cvtsi32_si128(load<int>(from))); }
  static void store_cells(Cell* to, Cells cells) { *to = cells[0]; }
  static Cells load_bytes(const std::uint8_t* from) { return Cells(_mm_cvtsi32_si128(*from)); }
  static void store_bytes(std::uint8_t* to, Cells cells) {
    *to = static_cast<std::uint8_t>(cells[0]);
  }
  static bool any(Cells cells) { return cells[0] != 0; }
  static Reals pick(const double* four, Cells indexes) { return _mm256_set1_pd(four[indexes[0]]); }
};
#else
using Lone = One;
#endif

#if TIGHTWIRE_PACK_WIDTH == 4
using Many = Four;
#elif TIGHTWIRE_PACK_WIDTH == 8
struct Many {
  static constexpr std::size_t width = 8;
  using Cells [[gnu::vector_size(32)]] = std::uint32_t;
  using Signed [[gnu::vector_size(32)]] = std::int32_t;
  using Reals [[gnu::vector_size(64)]] = double;

  // The masked forms spare g++ 12 a false warning about its own headers.
  static constexpr __mmask8 all = 0xFF;

  static Cells load_cells(const Cell* from) { return load<Cells>(from); }
  static void store_cells(Cell* to, Cells cells) { store(to, cells); }
  static Cells load_bytes(const std::uint8_t* from) {
    return Cells(_mm256_cvtepu8_epi32(_mm_loadu_si64(from)));
  }
  static void store_bytes(std::uint8_t* to, Cells cells) {
    _mm_storeu_si64(to, _mm256_maskz_cvtepi32_epi8(all, __m256i(cells)));
  }
  static Signed as_signed(Cells cells) { return Signed(cells); }
  static Reals from_integer(Cells cells) { return _mm512_maskz_cvtepi32_pd(all, __m256i(cells)); }
  static Reals from_float(Cells bits) { return _mm512_maskz_cvtps_pd(all, __m256(bits)); }
  static Cells to_float(Reals reals) { return Cells(_mm512_maskz_cvtpd_ps(all, reals)); }
  static Cells low_half(Reals reals) {
    return Cells(_mm512_maskz_cvtepi64_epi32(all, __m512i(reals)));
  }
  static Reals sqrt(Reals reals) { return _mm512_maskz_sqrt_pd(all, reals); }
  static Reals abs(Reals reals) { return _mm512_abs_pd(reals); }
  static Cells bit_length(Cells cells) { return 32 - Cells(_mm256_lzcnt_epi32(__m256i(cells))); }
  static Signed narrow(auto mask) { return Signed(low_half(Reals(mask))); }
  static bool any(Cells cells) { return _mm256_testz_si256(__m256i(cells), __m256i(cells)) == 0; }
  static Cells indexes() { return Cells{0, 1, 2, 3, 4, 5, 6, 7}; }
  static Reals pick(const double* four, Cells indexes) {
    return _mm512_maskz_permutexvar_pd(all, _mm512_maskz_cvtepu32_epi64(all, __m256i(indexes)),
                                       _mm512_maskz_loadu_pd(15, four));
  }
};
#else
using Many = One;
#endif

/// For a count below 64.
inline std::uint64_t keep_low_bits(std::uint64_t bits, unsigned count) {
#ifdef TIGHTWIRE_PACK_WIDTH
  return _bzhi_u64(bits, count);
#else
  return bits & low_bits(count);
#endif
}

/// `value` in every element.
template <class Vector, class Scalar>
inline Vector splat(Scalar value) {
  return value - Vector{};
}

/// The nearest whole number, ties to even, for magnitudes below 2^51.
template <class Reals>
inline Reals round_even(Reals reals) {
  return (reals + rounding_bias) - rounding_bias;
}

/// The nearest integer modulo 2^32.
template <class P>
inline P::Cells round_to_cell(typename P::Reals reals) {
  return P::low_half(reals + rounding_bias);
}

}  // namespace tightwire::TIGHTWIRE_VARIANT
