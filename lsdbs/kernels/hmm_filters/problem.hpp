// What the kernels of HMMER's filters take and give. problem.py has the same layouts, and
// docs/algorithms.md says why no hit is lost. Ungapped scores are in thirds of a bit.
#pragma once

#include <cstdint>

#include "../inline.hpp"

namespace lsdbs::filters {

inline constexpr int kLetters = 30;      // with kEnd, which scores as a stop, and Easel's two gaps
inline constexpr int kLongest = 100000;  // of a subject, as in HMMER
inline constexpr int kFractionBits = 6;

// What a subject's length adds to the two scores that a lane has.
struct LengthTerms {
  int16_t significant, chained;
};

// Returns the least ungapped score with which HMMER's MSV filter may pass a subject. Either that
// score is significant itself, which is in fixed point, or further segments can add to it.
LSDBS_INLINE int least_score(int16_t significant, int16_t chained, LengthTerms length) {
  const int16_t alone =
      (significant + length.significant + (1 << kFractionBits) - 1) >> kFractionBits;
  const int16_t with_others = chained + length.chained;
  const int16_t least = alone < with_others ? alone : with_others;
  return least < 0 ? 0 : least > 255 ? 255 : least;
}

// The models lie end to end down the lanes, and on through further passes. A lane has `rows`
// consecutive nodes of one model.
struct Layout {
  const int8_t* scores;                  // [pass][letter][row][lane]
  const int32_t* models;                 // [pass][lane], or -1
  const int16_t *significant, *chained;  // [pass][lane]
  const LengthTerms* by_length;
  int32_t passes, rows;
};

struct Pair {
  int32_t model, subject;  // the latter is a place in the list of subjects
};

}  // namespace lsdbs::filters
