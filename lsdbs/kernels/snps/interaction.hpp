// The likelihood ratio test of a pair of SNPs from its table, for CPUs and GPUs.
// docs/epistasis.md has the reasons why the screen and the limits are right.
#pragma once

#include "newton.hpp"
#include "problem.hpp"

namespace lsdbs::snps {

inline constexpr int64_t kNanBits = 0x7ff8000000000000;

// Adds counts[a][b], the samples in plane a of the first SNP and b of the second, to the cells.
template <class Count>
LSDBS_INLINE void add_to_cells(const Count (&counts)[kPlanes][kPlanes], Count* cells) {
  LSDBS_UNROLL
  for (int i = 0; i < 3; ++i) {
    Count row[kPlanes];
    LSDBS_UNROLL
    for (int b = 0; b < kPlanes; ++b) {
      row[b] = i ? counts[i - 1][b] : counts[kCalled][b] - counts[0][b] - counts[1][b];
    }
    cells[3 * i] += row[kCalled] - row[0] - row[1];
    cells[3 * i + 1] += row[0], cells[3 * i + 2] += row[1];
  }
}

// A test needs cases, controls, and cells that tell all four terms apart.
LSDBS_INLINE bool has_test(const Geometry& geometry, int filled, int cases, int samples) {
  return geometry.bases[filled] == kAllTerms && cases > 0 && cases < samples;
}

LSDBS_INLINE bool is_near(const Request& request, int first, int second) {
  const int64_t apart = request.genotypes.places[first] - request.genotypes.places[second];
  return apart < request.least_distance && -apart < request.least_distance;
}

LSDBS_INLINE constexpr int term(int k, int cell) {
  return (k & 1 ? cell / 3 : 1) * (k & 2 ? cell % 3 : 1);
}

// A table in each lane.
template <class Real>
struct Cells {
  // The information and the gradient, where each cell has this chance of being a case.
  template <int terms>
  LSDBS_INLINE void derive(const Real* chances, const Real* variances,
                           Real (&hessian)[terms][terms], Real* gradient) const {
    LSDBS_UNROLL
    for (int r = 0; r < terms; ++r) {
      gradient[r] = Real{};
      LSDBS_UNROLL
      for (int c = 0; c <= r; ++c) hessian[r][c] = Real{};
      LSDBS_UNROLL
      for (int k = 0; k < kCells; ++k) {
        if (term(r, k)) gradient[r] += double(term(r, k)) * (cases[k] - samples[k] * chances[k]);
        LSDBS_UNROLL
        for (int c = 0; c <= r; ++c) {
          const double product = term(r, k) * term(c, k);
          if (product) hessian[r][c] += product * (samples[k] * variances[k]);
        }
      }
    }
  }

  template <int terms>
  static LSDBS_INLINE Real predict(const Real* coefficients, int cell) {
    Real sum = coefficients[0];
    LSDBS_UNROLL
    for (int k = 1; k < terms; ++k) {
      if (term(k, cell)) sum += double(term(k, cell)) * coefficients[k];
    }
    return sum;
  }

  LSDBS_INLINE Real odds_of_a_case() const {
    Real all{}, ill{};
    LSDBS_UNROLL
    for (int k = 0; k < kCells; ++k) all += samples[k], ill += cases[k];
    return (ill + 0.5) / (all - ill + 0.5);
  }

  // The screen: the statistic is surely below this. It takes no iteration and no logarithm.
  LSDBS_INLINE Real bound() const {
    const Real odds = odds_of_a_case(), p = odds / (1 + odds), at_p = 2 / (3 * p * (1 - p));
    Real chances[kCells], ones[kCells], hessian[kTerms][kTerms], line[kTerms], least[kTerms] = {};
    LSDBS_UNROLL
    for (int k = 0; k < kCells; ++k) chances[k] = p, ones[k] = Real{} + 1;
    derive(chances, ones, hessian, line);
    solve(hessian, line, least, kTerms);  // least squares
    Real sum{};
    LSDBS_UNROLL
    for (int k = 0; k < kCells; ++k) {
      const Real shift = predict<kTerms>(line, k), q = p + shift;
      const Real at_q = 1 / larger(3 * q * (1 - q), Real{} + 1e-100);  // huge unless q is a chance
      sum += samples[k] * shift * shift * (at_p + at_q);
    }
    return sum * 1.001 + 0.001;  // far more than rounding can take
  }

  // Fits the model with so many terms, and returns its log likelihood. The coefficients are kept as
  // their exponentials, so that a cell's odds are a product.
  template <int terms>
  LSDBS_INLINE Real fit(Real* factors, const Real* least) const {
    Real odds[kCells], active = Real{} + 1;
    for (int steps = 0; odds_from<terms>(factors, odds), any_lane(active); ++steps) {
      Real chances[kCells], variances[kCells], hessian[terms][terms], step[terms], longest{};
      LSDBS_UNROLL
      for (int k = 0; k < kCells; ++k) {
        const Real against = 1 / (1 + odds[k]);
        chances[k] = odds[k] * against, variances[k] = chances[k] * against;
      }
      derive(chances, variances, hessian, step);
      const Real gain = solve(hessian, step, least, terms);
      LSDBS_UNROLL
      for (int k = 0; k < kCells; ++k) {
        const Real shift = samples[k] > 0 ? predict<terms>(step, k) : Real{};
        longest = larger(longest, larger(shift, -shift));
      }
      const Real part = active * 2 / (2 + longest);  // so much of the step is sure to gain
      LSDBS_UNROLL
      for (int k = 0; k < terms; ++k) factors[k] *= nearly_exponential(part * step[k]);
      active = gain > (steps < kMostSteps ? kConverged : kNever) ? active : Real{};
    }
    Real likelihood{};
    LSDBS_UNROLL
    for (int r = 0; r < terms; ++r) {
      Real sum{};
      LSDBS_UNROLL
      for (int k = 0; k < kCells; ++k) sum += double(term(r, k)) * cases[k];
      likelihood += sum * logarithm(factors[r]);
    }
    for (int k = 0; k < kCells; ++k) likelihood -= samples[k] * logarithm(1 + odds[k]);
    return likelihood;
  }

  template <int terms>
  static LSDBS_INLINE void odds_from(const Real* factors, Real* odds) {
    Real first = factors[0], ratio = factors[2];
    LSDBS_UNROLL
    for (int i = 0; i < 3; ++i, first *= factors[1]) {
      odds[3 * i] = first, odds[3 * i + 1] = first * ratio, odds[3 * i + 2] = first * ratio * ratio;
      if (terms == kTerms) ratio *= factors[3];
    }
  }

  // Positive, and exactly 1 at 0. Its error only bends a step, and does not move the optimum.
  static LSDBS_INLINE Real nearly_exponential(Real x) {
    x *= 1.0 / 16;
    x = 1 + x * (1 + x * (1.0 / 2 + x * (1.0 / 6 + x * (1.0 / 24))));
    LSDBS_UNROLL
    for (int k = 0; k < 4; ++k) x *= x;
    return x;
  }

  Real samples[kCells], cases[kCells];
};

// The cells that stay when the model's coefficients run off in every direction that only gains.
// Those that go are fitted perfectly in the limit, and add nothing to the log likelihood.
LSDBS_INLINE int unseparated(const Geometry& geometry, const Table& table, bool with_product) {
  int ill = 0, well = 0;
  for (int k = 0; k < kCells; ++k) {
    ill |= (table.cases[k] > 0) << k, well |= (table.cases[k] < table.samples[k]) << k;
  }
  int cells = ill | well;
  if (geometry.bases[ill & well] == kAllTerms) return cells;
  for (const auto [raised, lowered] : geometry.faces[with_product]) {
    if (!(raised & well) && !(lowered & ill)) cells &= ~(raised | lowered);
  }
  return cells;
}

// Tests a table for each lane.
template <class Real>
LSDBS_INLINE void test_tables(const Geometry& geometry, const Table* tables, Finding* findings) {
  Cells<Real> cells;
  Real least[kTerms];
  const auto load = [&](bool with_product) {
    for (int n = 0; n < kLanes<Real>; ++n) {
      const int kept = unseparated(geometry, tables[n], with_product);
      LSDBS_UNROLL
      for (int k = 0; k < kCells; ++k) {
        lane(cells.samples[k], n) = tables[n].samples[k] * (kept >> k & 1);
        lane(cells.cases[k], n) = tables[n].cases[k] * (kept >> k & 1);
      }
      LSDBS_UNROLL
      for (int k = 0; k < kTerms; ++k)
        lane(least[k], n) = geometry.bases[kept] >> k & 1 ? 0 : kNever;
    }
  };
  load(false);
  Real factors[kTerms] = {cells.odds_of_a_case(), Real{} + 1, Real{} + 1, Real{} + 1};
  const Real without = cells.template fit<kTerms - 1>(factors, least);
  load(true);
  Real statistic = larger(2 * (cells.template fit<kTerms>(factors, least) - without), Real{});
  for (int n = 0; n < kLanes<Real>; ++n) {
    const double ratio = lane(least[3], n) ? bit_cast<double>(kNanBits) : lane(factors[3], n);
    findings[n] = {tables[n].first, tables[n].second, 0, lane(statistic, n), ratio};
    for (const int samples : tables[n].samples) findings[n].samples += samples;
  }
}

}  // namespace lsdbs::snps
