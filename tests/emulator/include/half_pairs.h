// Stands in for the header of this name in lsdbs/kernels/gpu/include, which is written in PTX.
#pragma once

#include <cstdint>

namespace half_pairs {

inline float to_float(uint16_t bits) { return __builtin_bit_cast(_Float16, bits); }

inline uint32_t pack(float low, float high) {
  const auto bits = [](float x) { return uint32_t{__builtin_bit_cast(uint16_t, _Float16(x))}; };
  return bits(low) | bits(high) << 16;
}

inline float low(uint32_t pair) { return to_float(pair); }
inline float high(uint32_t pair) { return to_float(pair >> 16); }
inline float larger(float a, float b) { return a > b ? a : b; }

inline uint32_t add(uint32_t a, uint32_t b) { return pack(low(a) + low(b), high(a) + high(b)); }

inline uint32_t max(uint32_t a, uint32_t b) {
  return pack(larger(low(a), low(b)), larger(high(a), high(b)));
}

inline uint32_t fma_floored(uint32_t a, uint32_t b, uint32_t c) {
  return pack(larger(low(a) * low(b) + low(c), 0), larger(high(a) * high(b) + high(c), 0));
}

}  // namespace half_pairs
