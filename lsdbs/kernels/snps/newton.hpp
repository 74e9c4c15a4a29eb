// A step of Newton's method, for a problem in each lane of `Real`: a double, or a vector of them.
// Lanes never mix, so a result does not depend on its neighbours, nor on how many there are.
#pragma once

#include "../elementary.hpp"

namespace lsdbs::snps {

inline constexpr double kNever = 1e300;

// A fit ends after the step that promises to gain less than this in twice the log likelihood.
inline constexpr double kConverged = 1e-11;

// Far more than any fit has been seen to take. Each step gains, so this only bounds the time.
inline constexpr int kMostSteps = 500;

template <class Real>
inline constexpr int kLanes = sizeof(Real) / sizeof(double);

template <class Real>
LSDBS_INLINE double& lane(Real& x, int k) {
  return reinterpret_cast<double*>(&x)[k];
}

template <class Real>
LSDBS_INLINE bool any_lane(Real flags) {
  double sum = 0;
  for (int k = 0; k < kLanes<Real>; ++k) sum += lane(flags, k);
  return sum;
}

template <class Real>
LSDBS_INLINE Real larger(Real a, Real b) {
  return a > b ? a : b;
}

// Turns `step` from the gradient into the step, and returns what that promises to gain.
// `hessian` is the lower triangle of the information, whose diagonal becomes the pivots' inverses.
// A term whose pivot is not above its `least` stays where it is, and has an inverse of 0.
template <class Real, int most>
LSDBS_INLINE Real solve(Real (&hessian)[most][most], Real* step, const Real* least, int terms) {
  Real gain{};
  for (int k = 0; k < terms; ++k) {
    const Real inverse = hessian[k][k] = hessian[k][k] > least[k] ? 1 / hessian[k][k] : Real{};
    for (int r = k + 1; r < terms; ++r) {
      const Real factor = hessian[r][k] * inverse;
      for (int c = k + 1; c <= r; ++c) hessian[r][c] -= factor * hessian[c][k];
      step[r] -= factor * step[k];
    }
    gain += step[k] * step[k] * inverse;
  }
  for (int k = terms - 1; k >= 0; --k) {
    for (int r = k + 1; r < terms; ++r) step[k] -= hessian[r][k] * step[r];
    step[k] *= hessian[k][k];
  }
  return gain;
}

}  // namespace lsdbs::snps
