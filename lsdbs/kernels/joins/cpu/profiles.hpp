// The best alignment of two profiles whose gap costs differ from place to place. End gaps are free.
#pragma once

#include <cstdint>

namespace lsdbs {

// A pair of columns scores the dot product of their letters' values.
struct Profile {
  const float* letters;  // [column][letter]
  // For the place before each column, and after the last. A gap of k there costs opening +
  // k * extension, and the mean of the other profile's openings at the gap's two ends.
  const float *opening, *extension;
  int width;
};

// Writes the column of b that each column of a is paired with, or -1. It takes a byte for each
// cell, and is quickest if most of a's values are 0.
void align_profiles(const Profile& a, const Profile& b, int letters, int32_t* partners);

}  // namespace lsdbs
