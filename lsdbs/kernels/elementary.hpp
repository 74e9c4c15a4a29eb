// exp and log, to the same last bit on every processor. They use only operations that IEEE 754
// rounds exactly, and are built without fused multiply-adds.
//
// `Real` is a double, or a vector of them.
#pragma once

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "inline.hpp"

namespace lsdbs {

inline constexpr double kLn2High = 0x1.62e42feep-1, kLn2Low = 0x1.a39ef35793c76p-33;

// A whole number that is added to this lands in its last bits.
inline constexpr double kRounder = 0x1.8p52;
inline constexpr int64_t kRounderBits = 0x4338000000000000, kOneBits = 0x3ff0000000000000;

template <class Real>
using Bits = std::conditional_t<sizeof(Real) == sizeof(double), int64_t, decltype(Real{} < Real{})>;

template <class To, class From>
LSDBS_INLINE To bit_cast(From from) {
  To to;
  memcpy(&to, &from, sizeof to);
  return to;
}

// Computes e^x for x <= 0, as 2^n e^r with a Taylor series for the small remainder r.
template <class Real>
LSDBS_INLINE Real exponential(Real x) {
  const Real rounded = x * 1.4426950408889634 + kRounder, n = rounded - kRounder;
  const Real r = x - n * kLn2High - n * kLn2Low;
  Real sum = Real{} + 1;
  LSDBS_UNROLL
  for (int k = 13; k > 0; --k) sum = 1 + sum * (r * (1.0 / k));
  const Real power = bit_cast<Real>(((bit_cast<Bits<Real>>(rounded) + 1023) & 0x7ff) << 52);
  return x < -700 ? Real{} : sum * power;
}

// Computes ln x for a normal x > 0, as n ln 2 + 2 artanh z, with z small.
template <class Real>
LSDBS_INLINE Real logarithm(Real x) {
  constexpr int64_t root_of_half = 0x3fe6a09e667f3bcd, mantissa = (int64_t{1} << 52) - 1;
  const Bits<Real> bits = bit_cast<Bits<Real>>(x) + (kOneBits - root_of_half);
  const Real n = bit_cast<Real>((bits >> 52) + (kRounderBits - 1023)) - kRounder;
  const Real m = bit_cast<Real>((bits & mantissa) + root_of_half), z = (m - 1) / (m + 1);
  Real sum{};
  LSDBS_UNROLL
  for (int k = 10; k >= 0; --k) sum = 1.0 / (2 * k + 1) + sum * (z * z);
  return n * kLn2High + (n * kLn2Low + 2 * z * sum);
}

}  // namespace lsdbs
