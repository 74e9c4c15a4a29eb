// What the pair HMM's kernels take and give. __init__.py has the same layouts.
// docs/alignment-algorithms.md describes the model, and forward_backward.hpp computes it.
#pragma once

#include <cstdint>

#include "../inline.hpp"

namespace lsdbs::hmm {

inline constexpr int kLetters = 28;     // with the one that pads a lane
inline constexpr int kAminoAcids = 20;  // the numbers of each position of a profile
inline constexpr int kFlanks = 64;      // a longer flank weighs as much as the last of these
inline constexpr int kStrip = 2;        // columns that are computed together

// Less probable matches are dropped, so a column has at most kMostMatches.
inline constexpr int kMostMatches = 32;
inline constexpr float kLeastProbability = 1.f / kMostMatches;
inline constexpr float kCertain = 255;

// Weights, against that of going from a match to a match.
struct Transitions {
  float short_gap, long_gap;  // of opening and closing one
  float short_extension, long_extension;
};

struct Model {
  float odds[kLetters][kLetters];
  // The weight of leaving so many residues unaligned, at a sequence's end and beside an anchor.
  float end_flanks[kFlanks], anchor_flanks[kFlanks];
  Transitions transitions;
};

// One side of a pair: a sequence, or the stretch of one from an anchor to the next.
struct Letters {
  // These pad it to any length. No path ends in the padding.
  LSDBS_INLINE int code(int i) const { return i < count ? codes[i] : kLetters - 1; }
  LSDBS_INLINE float openness_at(int i) const { return openness[i < count ? i : count]; }
  LSDBS_INLINE const float* profile_at(int i) const {
    return i < count ? profiles + kAminoAcids * i : padding;
  }
  LSDBS_INLINE float starting_at(int i) const { return flank(leading, i); }
  LSDBS_INLINE float ending_at(int i) const {
    return i < count ? flank(trailing, count - 1 - i) : 0;
  }

  static LSDBS_INLINE float flank(const float* weights, int length) {
    return weights[length < kFlanks ? length : kFlanks - 1];
  }

  const uint8_t* codes;
  const float* openness;  // what a gap before each letter is multiplied by, and one more
  const float *profiles, *padding;
  const float *leading, *trailing;  // the model's weights for its two flanks
  int count;
};

// A stretch of the sequences' codes.
struct Stretch {
  LSDBS_INLINE int length() const { return stop - first; }

  int64_t first, stop;
};

// A pair's DP matrix, or the part of it from one anchor to the next.
struct Window {
  Stretch rows, columns;
};

struct Problem {
  LSDBS_INLINE Letters letters(Stretch stretch) const {
    const int64_t first = stretch.first, stop = stretch.stop;
    const auto flanks = [&](bool is_end) {
      return is_end ? model->end_flanks : model->anchor_flanks;
    };
    return {codes + first,
            openness + first,
            profiles ? profiles + kAminoAcids * first : nullptr,
            model->odds[kLetters - 1],
            flanks(first == 0 || codes[first - 1] == kLetters - 1),
            flanks(codes[stop] == kLetters - 1),
            stretch.length()};
  }

  const Model* model;
  const uint8_t* codes;   // the sequences, each followed by the last letter
  const float* openness;  // for each code
  // Null, or kAminoAcids numbers for each code. The odds of a match are then their dot product.
  const float* profiles;
};

// Positions count from the start of each stretch, and have 20 bits. Posteriors are most of an
// alignment's memory, so a match is packed into 6 bytes.
class Match {
 public:
  static constexpr int kLongest = 1 << 20;

  Match() = default;
  LSDBS_INLINE Match(int row, int column, int probability)
      : row_(row), column_(column), rest_(row >> 16 << 12 | column >> 16 << 8 | probability) {}

  LSDBS_INLINE int row() const { return rest_ >> 12 << 16 | row_; }
  LSDBS_INLINE int column() const { return (rest_ >> 8 & 15) << 16 | column_; }
  LSDBS_INLINE int probability() const { return rest_ & 255; }  // of kCertain

 private:
  uint16_t row_, column_, rest_;
};

// The forward matrix is kept a slab of columns at a time. All but the last are computed twice.
struct Shape {
  int columns, slab_columns;  // multiples of kStrip
};

inline constexpr int kFrontSize = 3;  // floats for each row, in a front
inline constexpr int kStoreSize = 5;  // and for all rows

}  // namespace lsdbs::hmm
