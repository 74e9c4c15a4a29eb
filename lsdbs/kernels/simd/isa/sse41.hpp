#pragma once

#include <immintrin.h>

#include <cstdint>

namespace lsdbs::sse41 {

using Bytes = __m128i;
constexpr int kRegisters = 16;

// A shuffle gives 0 where the index has its top bit set, so each half answers for its own codes.
struct Keys {
  Bytes low, high;
};

inline Keys keys(Bytes codes) {
  return {_mm_add_epi8(codes, _mm_set1_epi8(0x70)), _mm_sub_epi8(codes, _mm_set1_epi8(16))};
}

inline Bytes lookup_16(const int8_t* table, Bytes slots) {
  return _mm_shuffle_epi8(_mm_loadu_si128(reinterpret_cast<const __m128i*>(table)), slots);
}

inline Bytes lookup(const int8_t* table, const Keys& keys) {
  return lookup_16(table, keys.low) | lookup_16(table + 16, keys.high);
}

template <int count>
Bytes shift_up(Bytes x) {
  return _mm_slli_si128(x, count);
}

template <int count>
Bytes shift_in(Bytes x, Bytes below) {
  return _mm_alignr_epi8(x, below, 16 - count);
}

inline Bytes add_saturated_8(Bytes a, Bytes b) { return _mm_adds_epi8(a, b); }
inline Bytes sub_floored_8(Bytes a, Bytes b) { return _mm_subs_epu8(a, b); }
inline Bytes sub_floored_16(Bytes a, Bytes b) { return _mm_subs_epu16(a, b); }
inline bool any(Bytes mask) { return _mm_movemask_epi8(mask); }
inline unsigned lanes_32(Bytes mask) { return _mm_movemask_ps(_mm_castsi128_ps(mask)); }

}  // namespace lsdbs::sse41
