// The number types of scores on a GPU. A register holds `tapes` independent scores.
// Costs are kept negated, since the instructions that fuse with a maximum add.
#pragma once

#include <half_pairs.h>

#include <cstdint>

#include "../inline.hpp"

namespace lsdbs {

// Two 16-bit integers, for the DPX instructions of Hopper and later.
struct Shorts {
  using Word = uint32_t;
  static constexpr int tapes = 2;
  static constexpr bool fuses_max3 = true;

  static LSDBS_INLINE Word pack(int low, int high) { return uint16_t(low) | Word(high) << 16; }
  static LSDBS_INLINE Word load(const int8_t* scores, int) { return pack(scores[0], scores[1]); }
  static LSDBS_INLINE Word cost(int x) { return pack(-x, -x); }
  static LSDBS_INLINE int get(Word x, int tape) { return int16_t(x >> 16 * tape); }

  static LSDBS_INLINE Word add(Word a, Word b) { return __vadd2(a, b); }
  static LSDBS_INLINE Word add_floored(Word a, Word b) { return __viaddmax_s16x2(a, b, 0); }
  static LSDBS_INLINE Word sub(Word a, Word cost) { return __vadd2(a, cost); }
  static LSDBS_INLINE Word max(Word a, Word b) { return __vmaxs2(a, b); }
  static LSDBS_INLINE Word max3(Word a, Word b, Word c) { return __vimax3_s16x2(a, b, c); }

  static LSDBS_INLINE Word decay(Word x, Word cost, Word other) {
    return __viaddmax_s16x2(x, cost, other);
  }

  static LSDBS_INLINE Word decay_floored(Word x, Word cost, Word other) {
    return __viaddmax_s16x2_relu(x, cost, other);
  }
};

// Two half-precision floats, which hold every whole number up to 2,048, for Ampere and Ada.
struct Halves {
  using Word = uint32_t;
  static constexpr int tapes = 2;
  static constexpr bool fuses_max3 = false;
  static constexpr Word kOnes = 0x3c003c00;

  static LSDBS_INLINE Word pack(int low, int high) { return half_pairs::pack(low, high); }
  static LSDBS_INLINE Word load(const int8_t* scores, int) { return pack(scores[0], scores[1]); }
  static LSDBS_INLINE Word cost(int x) { return pack(-x, -x); }

  static LSDBS_INLINE int get(Word x, int tape) {
    return int(fminf(half_pairs::to_float(x >> 16 * tape), 65504));  // not infinity
  }

  static LSDBS_INLINE Word add(Word a, Word b) { return half_pairs::add(a, b); }
  static LSDBS_INLINE Word add_floored(Word a, Word b) {
    return half_pairs::fma_floored(a, kOnes, b);
  }
  static LSDBS_INLINE Word sub(Word a, Word cost) { return add(a, cost); }
  static LSDBS_INLINE Word max(Word a, Word b) { return half_pairs::max(a, b); }
  static LSDBS_INLINE Word max3(Word a, Word b, Word c) { return max(max(a, b), c); }
  static LSDBS_INLINE Word decay(Word x, Word cost, Word other) { return max(add(x, cost), other); }

  static LSDBS_INLINE Word decay_floored(Word x, Word cost, Word other) {
    return max(add_floored(x, cost), other);
  }
};

// One 32-bit integer, for packed scores and for what overflows the others. Volta and Turing have
// no maximum of two 16-bit numbers, so there it is the fastest for all scores.
struct Ints {
  using Word = int32_t;
  static constexpr int tapes = 1;
  static constexpr bool fuses_max3 = true;

  static LSDBS_INLINE Word pack(int only, int) { return only; }
  // The second byte is what a packed score takes off for an identity.
  static LSDBS_INLINE Word load(const int8_t* pair, int scale) { return pair[0] * scale - pair[1]; }
  static LSDBS_INLINE Word cost(int x) { return -x; }
  static LSDBS_INLINE int get(Word x, int) { return x; }

  static LSDBS_INLINE Word add(Word a, Word b) { return uint32_t(a) + uint32_t(b); }  // may wrap
  static LSDBS_INLINE Word add_floored(Word a, Word b) { return max(a + b, 0); }
  static LSDBS_INLINE Word sub(Word a, Word cost) { return a + cost; }
  static LSDBS_INLINE Word max(Word a, Word b) { return a > b ? a : b; }
  static LSDBS_INLINE Word max3(Word a, Word b, Word c) { return max(max(a, b), c); }
  static LSDBS_INLINE Word decay(Word x, Word cost, Word other) { return max(x + cost, other); }

  static LSDBS_INLINE Word decay_floored(Word x, Word cost, Word other) {
    return max3(x + cost, other, 0);
  }
};

}  // namespace lsdbs
