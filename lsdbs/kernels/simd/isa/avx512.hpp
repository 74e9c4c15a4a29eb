// AVX-512 F and BW.
#pragma once

#include <immintrin.h>

#include <cstdint>

namespace lsdbs::avx512 {

using Bytes = __m512i;
constexpr int kRegisters = 32;

inline Bytes repeated(const int8_t* half) {
  return _mm512_broadcast_i32x4(_mm_loadu_si128(reinterpret_cast<const __m128i*>(half)));
}

struct Keys {
  Bytes low, high;
};

inline Keys keys(Bytes codes) {
  return {_mm512_add_epi8(codes, _mm512_set1_epi8(0x70)),
          _mm512_sub_epi8(codes, _mm512_set1_epi8(16))};
}

inline Bytes lookup_16(const int8_t* table, Bytes slots) {
  return _mm512_shuffle_epi8(repeated(table), slots);
}

inline Bytes lookup(const int8_t* table, const Keys& keys) {
  return lookup_16(table, keys.low) | lookup_16(table + 16, keys.high);
}

template <int count>
Bytes shift_up(Bytes x) {
  if constexpr (count < 8) {
    return _mm512_slli_epi64(x, 8 * count) | _mm512_srli_epi64(shift_up<8>(x), 64 - 8 * count);
  } else {
    constexpr int n = count / 8;
    const Bytes from = _mm512_set_epi64(7 - n, 6 - n, 5 - n, 4 - n, 3 - n, 2 - n, 1 - n, -n);
    return _mm512_maskz_permutexvar_epi64(uint8_t(0xff << n), from, x);
  }
}

template <int count>
Bytes shift_in(Bytes x, Bytes below) {
  return _mm512_alignr_epi8(x, _mm512_alignr_epi64(x, below, 6), 16 - count);
}

// Intel's cores have one pipe for maxima of 512 bits, but another for comparisons. AMD's have more.
#define LSDBS_HAS_MAX_BY_MASK 1
inline bool gains_by_masks() { return __builtin_cpu_is("intel"); }
inline Bytes max_by_mask_8(Bytes a, Bytes b) {
  return _mm512_mask_mov_epi8(a, _mm512_cmpgt_epi8_mask(b, a), b);
}

using LaneBits = uint64_t;
inline LaneBits still_below_8(LaneBits lanes, Bytes a, Bytes b) {
  return _mm512_mask_cmpgt_epi8_mask(lanes, b, a);
}

inline Bytes add_saturated_8(Bytes a, Bytes b) { return _mm512_adds_epi8(a, b); }
inline Bytes sub_floored_8(Bytes a, Bytes b) { return _mm512_subs_epu8(a, b); }
inline Bytes sub_floored_16(Bytes a, Bytes b) { return _mm512_subs_epu16(a, b); }
inline bool any(Bytes mask) { return _mm512_movepi8_mask(mask); }
inline unsigned lanes_32(Bytes mask) { return _mm512_test_epi32_mask(mask, mask); }

}  // namespace lsdbs::avx512
