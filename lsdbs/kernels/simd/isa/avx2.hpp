#pragma once

#include <immintrin.h>

#include <cstdint>

namespace lsdbs::avx2 {

using Bytes = __m256i;
constexpr int kRegisters = 16;

inline Bytes repeated(const int8_t* half) {
  return _mm256_broadcastsi128_si256(_mm_loadu_si128(reinterpret_cast<const __m128i*>(half)));
}

struct Keys {
  Bytes low, high;
};

inline Keys keys(Bytes codes) {
  return {_mm256_add_epi8(codes, _mm256_set1_epi8(0x70)),
          _mm256_sub_epi8(codes, _mm256_set1_epi8(16))};
}

inline Bytes lookup_16(const int8_t* table, Bytes slots) {
  return _mm256_shuffle_epi8(repeated(table), slots);
}

inline Bytes lookup(const int8_t* table, const Keys& keys) {
  return lookup_16(table, keys.low) | lookup_16(table + 16, keys.high);
}

template <int count>
Bytes shift_up(Bytes x) {
  const Bytes by_16 = _mm256_permute2x128_si256(x, x, 0x08);
  return count == 16 ? by_16 : _mm256_alignr_epi8(x, by_16, 16 - count);
}

template <int count>
Bytes shift_in(Bytes x, Bytes below) {
  return _mm256_alignr_epi8(x, _mm256_permute2x128_si256(x, below, 0x03), 16 - count);
}

inline Bytes add_saturated_8(Bytes a, Bytes b) { return _mm256_adds_epi8(a, b); }
inline Bytes sub_floored_8(Bytes a, Bytes b) { return _mm256_subs_epu8(a, b); }
inline Bytes sub_floored_16(Bytes a, Bytes b) { return _mm256_subs_epu16(a, b); }
inline bool any(Bytes mask) { return _mm256_movemask_epi8(mask); }
inline unsigned lanes_32(Bytes mask) { return _mm256_movemask_ps(_mm256_castsi256_ps(mask)); }

}  // namespace lsdbs::avx2
