// exp and log, to the same last bit on every processor. They use only operations that IEEE 754
// rounds exactly, and are built without fused multiply-adds.
#pragma once

#include <cmath>

namespace lsdbs {

inline constexpr double kLn2High = 0x1.62e42feep-1, kLn2Low = 0x1.a39ef35793c76p-33;

// For x <= 0, as 2^n e^r with a Taylor series for the small remainder r.
inline double exponential(double x) {
  if (x < -700) return 0;
  const int n = static_cast<int>(x * 1.4426950408889634 - 0.5);
  const double r = x - n * kLn2High - n * kLn2Low;
  double sum = 1;
  for (int k = 13; k > 0; --k) sum = 1 + sum * (r * (1.0 / k));
  return std::ldexp(sum, n);
}

// For x > 0, as n ln 2 + 2 artanh z, with z small.
inline double logarithm(double x) {
  int n;
  double m = std::frexp(x, &n);
  if (m < 0.7071067811865476) m *= 2, --n;
  const double z = (m - 1) / (m + 1);
  double sum = 0;
  for (int k = 21; k > 0; k -= 2) sum = 1.0 / k + sum * (z * z);
  return n * kLn2High + (n * kLn2Low + 2 * z * sum);
}

}  // namespace lsdbs
