// A vector of scores of type T: the recurrence's number type on a CPU.
//
// The compiler's vector arithmetic does what it does well. The header of each instruction set adds:
//   Bytes, kRegisters          a register, and how many there are
//   Keys, keys(codes)          a register of codes, made ready for:
//   lookup(table, keys)        table[code] for each byte, from a table of 32
//   lookup_16(table, slots)    the same from a table of 16, or 0 for kNoSlot
//   shift_up<count>(x)         x moved `count` bytes towards the higher lanes, with zeros coming in
//   shift_in<count>(x, below)  the same for under 8 bytes, with the top ones of `below` coming in
//   sub_floored_8, _16 (a, b)  max(a - b, 0), for a and b that are not negative
//   add_saturated_8(a, b)      a + b in signed bytes, held within their range
//   any(mask)                  whether a comparison holds in some lane
//   lanes_32(mask)             a bit for each 32-bit lane in which it holds
// and, with LSDBS_HAS_MAX_BY_MASK, whether this core gains_by_masks(), max_by_mask_8(a, b), and
// still_below_8(lanes, a, b): those of some LaneBits in which a < b.
#pragma once

#include <cstring>
#include <type_traits>

#include "../recurrence.hpp"
#include "sequences.hpp"
#include LSDBS_ISA_HEADER

namespace lsdbs::LSDBS_ISA {

template <class T>
struct Lanes {
  typedef T Word __attribute__((vector_size(sizeof(Bytes))));
  typedef std::make_unsigned_t<T> Wrapping __attribute__((vector_size(sizeof(Bytes))));

  static constexpr int count = sizeof(Bytes) / sizeof(T);
  static constexpr int bits = 8 * sizeof(T);
  static constexpr int64_t highest = (1ull << (bits - 1)) - 1;
  static constexpr bool fuses_max3 = false;

  static LSDBS_INLINE Word cost(int64_t x) {
    const T held = x < highest ? x : highest;
    return Word{} + held;
  }

  // Sums wrap rather than saturate, since more of a core's pipes can do that.
  static LSDBS_INLINE Word add(Word a, Word b) { return Word(Wrapping(a) + Wrapping(b)); }
  static LSDBS_INLINE Word sub(Word a, Word b) { return Word(Wrapping(a) - Wrapping(b)); }
  static LSDBS_INLINE Word max(Word a, Word b) { return a > b ? a : b; }
  static LSDBS_INLINE Word max3(Word a, Word b, Word c) { return max(max(a, b), c); }

#ifdef LSDBS_HAS_MAX_BY_MASK
  static LSDBS_INLINE Word max_by_mask(Word a, Word b) {
    static_assert(bits == 8);
    return Word(max_by_mask_8(Bytes(a), Bytes(b)));
  }
#endif

  static LSDBS_INLINE Word sub_floored(Word a, Word b) {
    if constexpr (bits == 8) return Word(sub_floored_8(Bytes(a), Bytes(b)));
    if constexpr (bits == 16) return Word(sub_floored_16(Bytes(a), Bytes(b)));
    return max(sub(a, b), Word{});
  }

  static LSDBS_INLINE Word decay(Word x, Word cost, Word other) { return max(sub(x, cost), other); }

  static LSDBS_INLINE Word decay_floored(Word x, Word cost, Word other) {
    return max(sub_floored(x, cost), other);
  }

  // Each lane has its code in its top byte, so that one shift widens the score with its sign.
  static LSDBS_INLINE T place_code(uint8_t code) { return T(int64_t{code} << (bits - 8)); }

  static LSDBS_INLINE Word scores(const ScoreRow& row, const Keys& codes) {
    return Word(lookup(row, codes)) >> (bits - 8);
  }

  template <int lanes>
  static LSDBS_INLINE Word shifted(Word x) {
    return Word(shift_up<lanes * sizeof(T)>(Bytes(x)));
  }

  static LSDBS_INLINE bool reaches(Word x, Word score) { return any(Bytes(x >= score)); }
};

// The first tile has a row for each lane. Interleaving its halves log2(lanes) times transposes it,
// in a loop that vectorises. The result is one of the two tiles.
template <int lanes, class T, int size>
LSDBS_INLINE const T* transposed(T (&tiles)[2][size]) {
  int from = 0;
  LSDBS_UNROLL
  for (int done = 1; done < lanes; done *= 2, from ^= 1) {
    for (int i = 0; i < size / 2; ++i) {
      tiles[from ^ 1][2 * i] = tiles[from][i];
      tiles[from ^ 1][2 * i + 1] = tiles[from][size / 2 + i];
    }
  }
  return tiles[from];
}

// Lays the subjects side by side: residue j of lane k goes to batch[j * lanes + k]. Lanes and
// columns that no subject fills, up to a multiple of kTileColumns, get kEnd.
template <class T>
void transpose(const Sequence* subjects, int count, int columns, T* batch) {
  constexpr int lanes = Lanes<T>::count, size = lanes * kTileColumns;
  alignas(kMostLanes) uint8_t tiles[2][size];
  for (int j = 0; j < columns; j += kTileColumns, batch += size) {
    std::memset(tiles[0], kEnd, size);
    for (int k = 0; k < count; ++k) {
      uint8_t* row = tiles[0] + k * kTileColumns;
      const int left = subjects[k].length - j;
      if (left >= kTileColumns) {
        std::memcpy(row, subjects[k].codes + j, kTileColumns);
      } else if (left > 0) {
        std::memcpy(row, subjects[k].codes + j, left);
      }
    }
    const uint8_t* codes = transposed<lanes>(tiles);
    for (int i = 0; i < size; ++i) batch[i] = Lanes<T>::place_code(codes[i]);
  }
}

}  // namespace lsdbs::LSDBS_ISA
