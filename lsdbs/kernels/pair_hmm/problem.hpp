// What the pair HMM's kernels take and give. __init__.py has the same layouts.
// docs/alignment-algorithms.md describes the model, and forward_backward.hpp computes it.
#pragma once

#include <cstdint>

#include "../inline.hpp"

namespace lsdbs::hmm {

inline constexpr int kLetters = 28;  // with the cap that stands at each end of a sequence
inline constexpr int kStrip = 2;     // columns that are computed together

// Less probable matches are dropped, so a column has at most kMostMatches.
inline constexpr int kMostMatches = 32;
inline constexpr float kLeastProbability = 1.f / kMostMatches;
inline constexpr float kCertain = 65535;

// Weights, against that of going from a match to a match.
struct Transitions {
  float short_gap, long_gap;  // of opening and closing one
  float short_extension, long_extension;
  float loose_end;  // of starting or ending anywhere but at the caps
};

struct Model {
  float odds[kLetters][kLetters];
  Transitions transitions;
};

// A sequence with its caps. The last of those pads it to any length.
struct Letters {
  LSDBS_INLINE int code(int i) const { return codes[i < count ? i : count - 1]; }
  LSDBS_INLINE float openness_at(int i) const { return openness[i < count ? i : count]; }

  const uint8_t* codes;
  const float* openness;  // what a gap before each letter is multiplied by, and one more
  int count;
};

// Positions count from 0, without the caps.
struct Match {
  uint16_t row, column, probability;
};

// The forward matrix is kept a slab of columns at a time. All but the last are computed twice.
struct Shape {
  int columns, slab_columns;  // multiples of kStrip
};

inline constexpr int kFrontSize = 3;  // floats for each row, in a front
inline constexpr int kStoreSize = 5;  // and for all rows

}  // namespace lsdbs::hmm
