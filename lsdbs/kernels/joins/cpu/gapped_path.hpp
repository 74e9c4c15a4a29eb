// The best path through a sparse matrix of evidence, when gaps have a cost.
#pragma once

#include "sparse.hpp"

namespace lsdbs {

// A gap in one group costs that group's values at its place, times the other's at the columns that
// face it: all of them for `extension`, and the mean of the first and last for `opening`.
struct GapCosts {
  const float *opening, *extension;  // for the place before each column, and after the last
  const float* occupancy;            // of each column
};

// Writes each row's column, or -1. The path stays within `radius` rows and columns of the one that
// would be best if gaps were free. Gaps before the first row or column are free.
void best_gapped_path(const Sparse& matrix, const GapCosts& rows, const GapCosts& columns,
                      int radius, int32_t* partners);

}  // namespace lsdbs
