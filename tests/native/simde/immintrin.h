// AVX-512 in portable code, so that its kernels are tested on processors that lack it.
#pragma once

#include_next <immintrin.h>
#define SIMDE_ENABLE_NATIVE_ALIASES
#include <simde/x86/avx512.h>

#include <cstring>

// SIMDe lacks these. Each joins the parts of two vectors, `high` above `low`, and shifts them down.
template <int part>
simde__m512i shifted_down(simde__m512i high, simde__m512i low, int bytes) {
  simde__m512i result;
  for (int k = 0; k < 64; k += part) {
    char both[2 * part];
    std::memcpy(both, reinterpret_cast<char*>(&low) + k, part);
    std::memcpy(both + part, reinterpret_cast<char*>(&high) + k, part);
    std::memcpy(reinterpret_cast<char*>(&result) + k, both + bytes, part);
  }
  return result;
}

#undef _mm512_alignr_epi8
#undef _mm512_alignr_epi64
#undef _mm512_mask_cmpgt_epi8_mask
#define _mm512_alignr_epi8(high, low, count) shifted_down<16>(high, low, count)
#define _mm512_alignr_epi64(high, low, count) shifted_down<64>(high, low, 8 * (count))
#define _mm512_mask_cmpgt_epi8_mask(lanes, a, b) ((lanes) & _mm512_cmpgt_epi8_mask(a, b))
