// E-values with Spouge's finite-size correction (Park, Sheetlin, Ma, Madden and Spouge 2012).
//
// An E-value decides what is a hit, so it must be the same on every processor. This code uses only
// operations that IEEE 754 rounds exactly, and is built without fused multiply-adds.
#pragma once

#include <cstdint>

namespace lsdbs {

struct Significance {
  double lambda, k, a, b, alpha, beta, sigma, tau;
  double database_residues;

  double evalue(double score, int64_t query_length, int64_t subject_length) const;

  // Returns a score, at least 1, below which no subject with a length from `shortest` to `longest`
  // has an E-value within `most`. The search starts at `guess`.
  int least_score(double most, int64_t query_length, int64_t shortest, int64_t longest,
                  int guess) const;
};

}  // namespace lsdbs
