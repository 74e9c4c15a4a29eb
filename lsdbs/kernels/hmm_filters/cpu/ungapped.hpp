// The best ungapped segments of models and subjects.
//
// Range:    a cell is a signed byte in which -128 stands for 0, so a saturating sum is also
// floored. Overflow: a cell stops at 255, which no least score exceeds.
#pragma once

#include <utility>

#include "../../simd/lanes.hpp"
#include "kernels.hpp"

namespace lsdbs::LSDBS_ISA {

using Cells = Lanes<int8_t>;
using Cell = Cells::Word;

// A pass keeps its cells in registers, and its scores in the first-level cache.
inline constexpr int kMostRows = kRegisters == 32 ? 20 : 12;
inline constexpr int8_t kZero = -128;

LSDBS_INLINE Cell extended(Cell cell, Cell score) {
  return Cell(add_saturated_8(Bytes(cell), Bytes(score)));
}

// Notes which lanes have had a cell of their least score, by their maxima.
struct Maxima {
  LSDBS_INLINE void see(int row, Cell cell, Cell) {
    best[row % 2] = Cells::max(best[row % 2], cell);
  }

  LSDBS_INLINE uint64_t lanes(Cell least) const {
    const Cell top = Cells::max(best[0], best[1]);
    uint64_t reaching = 0;
    if (Cells::reaches(top, least)) {
      for (int k = 0; k < Cells::count; ++k) reaching |= uint64_t{top[k] >= least[k]} << k;
    }
    return reaching;
  }

  Cell best[2] = {Cell{} + kZero, Cell{} + kZero};
};

#ifdef LSDBS_HAS_MAX_BY_MASK
// Does the same by comparisons, which leave the only pipe that saturates to the sums. One row
// still takes a maximum, since the shift needs the other pipe too.
struct Comparisons {
  LSDBS_INLINE void see(int row, Cell cell, Cell least) {
    if (row == 0) return first.see(0, cell, least);
    below[row % 4] = still_below_8(below[row % 4], Bytes(cell), Bytes(least));
  }

  LSDBS_INLINE uint64_t lanes(Cell least) const {
    return ~still_below_8(below[0] & below[1] & below[2] & below[3], Bytes(first.best[0]),
                          Bytes(least));
  }

  Maxima first;
  LaneBits below[4] = {~LaneBits{}, ~LaneBits{}, ~LaneBits{}, ~LaneBits{}};
};
#endif

// A pass hands its last row to the next, a byte for each column. Those bytes run downwards in
// memory, so that a whole vector can be stored for its top lane.
struct Border {
  const int8_t* above;
  int8_t* below;
};

template <class Watch, int rows, bool has_border>
LSDBS_OUTLINE void sweep_pass(const filters::Layout& layout, int pass, const Sequence* subjects,
                              int count, uint64_t* passing, Border border) {
  const Cell* const scores =
      reinterpret_cast<const Cell*>(layout.scores) + int64_t{pass} * filters::kLetters * rows;
  const int16_t* const significant = layout.significant + pass * Cells::count;
  const int16_t* const chained = layout.chained + pass * Cells::count;
  alignas(Cell) int8_t leasts[Cells::count];
  for (int s = 0, length = -1; s < count; ++s) {
    if (subjects[s].length != length) {
      const filters::LengthTerms terms = layout.by_length[length = subjects[s].length];
      for (int k = 0; k < Cells::count; ++k) {
        leasts[k] = filters::least_score(significant[k], chained[k], terms) + kZero;
      }
    }
    Cell least, h[rows];
    std::memcpy(&least, leasts, sizeof least);
    Watch watch;
    LSDBS_UNROLL
    for (int r = 0; r < rows; ++r) h[r] = Cell{} + kZero;
    for (const uint8_t *code = subjects[s].codes, *end = code + length; code < end; ++code) {
      const Cell* const column = scores + *code * rows;
      const Cell last = h[rows - 1];
      Cell above = Cell{} + kZero;
      if constexpr (has_border) {
        std::memcpy(&above, border.above--, sizeof above);
        std::memcpy(border.below--, &last, sizeof last);
      }
      const Cell entering = Cell(shift_in<1>(Bytes(last), Bytes(above)));
      LSDBS_UNROLL
      for (int r = rows - 1; r >= 0; --r) {
        watch.see(r, h[r] = extended(r ? h[r - 1] : entering, column[r]), least);
      }
    }
    passing[s] = watch.lanes(least);
  }
}

template <class Watch, int... fewer>
void sweep_with(const filters::Layout& layout, const Sequence* subjects, int count,
                uint64_t* passing, int8_t* scratch, int64_t half,
                std::integer_sequence<int, fewer...>) {
  static constexpr decltype(&sweep_pass<Watch, 1, false>) kPasses[][2] = {
      {sweep_pass<Watch, fewer + 1, false>, sweep_pass<Watch, fewer + 1, true>}...};
  if (layout.passes > 1) std::memset(scratch, kZero, half);
  int8_t* const ends[] = {scratch + half - sizeof(Cell), scratch + 2 * half - sizeof(Cell)};
  for (int pass = 0; pass < layout.passes; ++pass) {
    kPasses[layout.rows - 1][layout.passes > 1](layout, pass, subjects, count,
                                                passing + int64_t{pass} * count,
                                                {ends[pass % 2], ends[1 - pass % 2]});
  }
}

inline void sweep(const filters::Layout& layout, const Sequence* subjects, int count,
                  uint64_t* passing, int8_t* scratch, int64_t half) {
  constexpr auto rows = std::make_integer_sequence<int, kMostRows>();
#ifdef LSDBS_HAS_MAX_BY_MASK
  if (gains_by_masks()) {
    return sweep_with<Comparisons>(layout, subjects, count, passing, scratch, half, rows);
  }
#endif
  sweep_with<Maxima>(layout, subjects, count, passing, scratch, half, rows);
}

template <class T>
LSDBS_INLINE int highest_lane(typename Lanes<T>::Word word) {
  T lanes[Lanes<T>::count], highest = word[0];
  std::memcpy(lanes, &word, sizeof word);
  for (const T lane : lanes) highest = lane > highest ? lane : highest;
  return highest;
}

// Cells count from the best start that there is. When a segment has gained more than a link costs,
// a start after it is better, and all cells are lowered to match.
inline int chain(const StripedModel& model, Sequence subject, int link_cost, int enough,
                 void* scratch) {
  const int stripes = (model.nodes + Cells::count - 1) / Cells::count;
  const Cell zero = Cell{} + kZero, linking = Cell{} + int8_t(link_cost + 1 + kZero);
  Cell* const h = static_cast<Cell*>(scratch);
  for (int q = 0; q < stripes; ++q) h[q] = zero;
  Cell best = zero, last = zero;
  int gained = 0;
  for (int j = 0; j < subject.length; ++j) {
    const Cell* const column =
        reinterpret_cast<const Cell*>(model.ungapped) + subject.codes[j] * stripes;
    Cell diagonal = Cell(shift_in<1>(Bytes(last), Bytes(zero)));
    for (int q = 0; q < stripes; ++q) {
      last = extended(diagonal, column[q]);
      best = Cells::max(best, last);
      diagonal = h[q], h[q] = last;
    }
    if (__builtin_expect(Cells::reaches(best, linking), 0)) {
      const int rise = highest_lane<int8_t>(best) - kZero - link_cost;
      if ((gained += rise) + link_cost >= enough) return enough;
      const Cell fall = Cell{} - int8_t(rise);
      for (int q = 0; q < stripes; ++q) last = h[q] = extended(h[q], fall);
      best = extended(best, fall);
    }
  }
  const int total = gained + highest_lane<int8_t>(best) - kZero;
  return total < enough ? total : enough;
}

}  // namespace lsdbs::LSDBS_ISA
