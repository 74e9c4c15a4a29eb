// The normal distribution, to the same last bit on every processor.
#pragma once

#include <cmath>

#include "elementary.hpp"

namespace lsdbs {

inline constexpr double kDensityAtZero = 0.3989422804014327, kFarTail = 3;

// The density over the tail, for x >= kFarTail, by Laplace's continued fraction.
inline double hazard(double x) {
  double fraction = x;
  for (int k = 4 + static_cast<int>(450 / (x * x)); k > 0; --k) fraction = x + k / fraction;
  return fraction;
}

struct Normal {
  double distribution, density;
};

inline Normal normal(double z) {
  const double density = kDensityAtZero * exponential(-0.5 * z * z), x = std::fabs(z);
  if (x < kFarTail) {  // 1/2 + density * (z + z^3/3 + z^5/15 + ...)
    double sum = 0, term = z;
    for (int k = 3; sum + term != sum; k += 2) sum += term, term *= z * z / k;
    return {0.5 + density * sum, density};
  }
  return {z < 0 ? density / hazard(x) : 1 - density / hazard(x), density};
}

// The logarithm of the chance that chi-squared with one degree of freedom is above `statistic`.
inline double log_chi_squared_tail(double statistic) {
  const double z = std::sqrt(statistic);
  if (z < kFarTail) return logarithm(2 * normal(-z).distribution);
  return logarithm(2 * kDensityAtZero / hazard(z)) - statistic / 2;
}

}  // namespace lsdbs
