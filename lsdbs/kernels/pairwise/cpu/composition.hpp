// Karlin and Altschul's lambda for residues of some composition, which is the factor at which
// the mean of exp(lambda * score) is 1. Like an E-value, it is the same on every processor.
#pragma once

#include <array>

#include "problem.hpp"
#include "tracer.hpp"

namespace lsdbs {

using Counts = std::array<double, kCodes>;  // of each letter

class ScoreCounts {
 public:
  void add(const ScoreRow& row, const Counts& letters) {
    for (int code = 0; code < kEnd; ++code) counts_[row[code] - INT8_MIN] += letters[code];
  }

  // Returns a value from 0, if the mean score is not negative, to about kHighestLambda.
  double lambda() const;

 private:
  static constexpr double kHighestLambda = 4;
  std::array<double, 256> counts_{};
};

// Returns lambda of the stretches that an alignment covers, each widened to `least` letters.
// The subject's letters are counted on top of `prior`.
double local_lambda(const Problem& problem, int query, int64_t subject, const Alignment& alignment,
                    int least, Counts prior);

}  // namespace lsdbs
