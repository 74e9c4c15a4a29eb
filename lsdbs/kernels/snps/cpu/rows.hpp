// The test of a pair of SNPs with covariates, on individual samples, with a pair in each lane.
#pragma once

#include "../interaction.hpp"

namespace lsdbs::LSDBS_ISA {

template <class Real>
class RowFit {
 public:
  RowFit(const snps::Request& request, const snps::Table* tables, const bool* halted)
      : request_(request), tables_(tables), halted_(halted), terms_(request.covariate_count + 4) {}

  // A pair whose terms follow from the covariates gets a statistic below 0.
  void test(snps::Finding* findings) {
    for (int k = 0; k < terms_; ++k) coefficients_[k] = Real{};
    evaluate(terms_);
    Real testable = Real{} + 1;
    solve(terms_);
    for (int k = terms_ - 3; k < terms_; ++k) testable = hessian_[k][k] > 0 ? testable : Real{};
    const Real without = fit(terms_ - 1), with = fit(terms_);
    Real statistic = testable > 0 ? snps::larger(2 * (with - without), Real{}) : Real{} - 1;

    const Real coefficient = last_, variance = hessian_[terms_ - 1][terms_ - 1];
    const Real below_one = exponential(-snps::larger(coefficient, -coefficient));
    Real ratio = coefficient > 0 ? 1 / below_one : below_one;
    const auto is_finite = (variance > 0) & (variance < kHighestVariance) & (below_one > 0);
    ratio = is_finite ? ratio : bit_cast<Real>(Bits<Real>{} + snps::kNanBits);
    for (int n = 0; n < snps::kLanes<Real>; ++n) {
      const snps::Table& table = tables_[n];
      findings[n] = {table.first, table.second, 0, snps::lane(statistic, n), snps::lane(ratio, n)};
      for (const int samples : table.samples) findings[n].samples += samples;
    }
  }

 private:
  static constexpr int kMost = snps::kMostCovariates + 4, kBlock = 32;

  // A term that has kept less than this of its information follows from the earlier ones.
  static constexpr double kCollinear = 1e-11;

  // A coefficient that runs off ends with a variance near 1 / kConverged. A finite one has far
  // less.
  static constexpr double kHighestVariance = 1e7;

  // Halves a step until it gains. Where coefficients run off, the gain still falls geometrically.
  Real fit(int terms) {
    Real active = Real{} + 1, best = Real{} - snps::kNever, taken[kMost] = {};
    for (int steps = 0; steps < snps::kMostSteps && snps::any_lane(active) && !halted(); ++steps) {
      const Real likelihood = evaluate(terms), gain = solve(terms);
      const auto lost = likelihood < best * (1 + 1e-12);  // it is negative, and has its rounding
      const auto moves = active > 0;
      best = moves & ~lost ? likelihood : best;
      last_ = moves & ~lost ? coefficients_[terms - 1] + step_[terms - 1] : last_;
      active = lost | (gain > snps::kConverged) ? active : Real{};
      for (int k = 0; k < terms; ++k) {
        taken[k] = lost ? taken[k] / 2 : step_[k];
        coefficients_[k] += active > 0 ? (lost ? -taken[k] : taken[k]) : Real{};
      }
    }
    return best;
  }

  Real solve(int terms) {
    Real least[kMost];
    for (int k = 0; k < terms; ++k) least[k] = hessian_[k][k] * kCollinear;
    return snps::solve(hessian_, step_, least, terms);
  }

  // Returns the log likelihood, and leaves its gradient in step_.
  __attribute__((noinline)) Real evaluate(int terms) {
    for (int r = 0; r < terms; ++r) {
      step_[r] = Real{};
      for (int c = 0; c <= r; ++c) hessian_[r][c] = Real{};
    }
    Real likelihood{};
    for (int word = 0; word < request_.genotypes.words; ++word) {
      load(word);
      const double is_case = word < request_.genotypes.case_words;
      Real residuals[kBlock], variances[kBlock], weighted[kBlock], sum{}, product = Real{} + 1;
      for (int s = 0; s < kBlock; ++s) {
        Real logit{};
        for (int k = 0; k < terms; ++k) logit += coefficients_[k] * rows_[k][s];
        const Real size = snps::larger(logit, -logit), small = exponential(-size);
        const Real likelier = 1 / (1 + small), called = rows_[0][s];
        const auto agrees = is_case ? logit > 0 : logit < 0;
        residuals[s] = called * (2 * is_case - 1) * (agrees ? small * likelier : likelier);
        variances[s] = called * small * likelier * likelier;
        sum += agrees ? Real{} : called * size, product *= 1 + called * small;
      }
      likelihood -= sum + logarithm(product);
      for (int r = 0; r < terms; ++r) {
        step_[r] += dot(residuals, rows_[r]);
        for (int s = 0; s < kBlock; ++s) weighted[s] = variances[s] * rows_[r][s];
        for (int c = 0; c <= r; ++c) hessian_[r][c] += dot(weighted, rows_[c]);
      }
    }
    return likelihood;
  }

  static LSDBS_INLINE Real dot(const Real* a, const Real* b) {
    Real sums[4] = {};
    for (int s = 0; s < kBlock; s += 4) {
      for (int k = 0; k < 4; ++k) sums[k] += a[s + k] * b[s + k];
    }
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
  }

  // The terms of a word's samples: whether both SNPs are called, the covariates, i, j and i * j.
  LSDBS_INLINE void load(int word) {
    const snps::Genotypes& genotypes = request_.genotypes;
    Bits<Real> planes[2][snps::kPlanes] = {};
    for (int n = 0; n < snps::kLanes<Real>; ++n) {
      const int64_t pair[] = {tables_[n].first, tables_[n].second};
      for (int side = 0; side < 2; ++side) {
        for (int p = 0; p < snps::kPlanes; ++p) {
          planes[side][p][n] =
              genotypes.planes[(pair[side] * snps::kPlanes + p) * genotypes.words + word];
        }
      }
    }
    const int count = request_.covariate_count;
    for (int s = 0; s < kBlock; ++s) {
      const auto is_in = [&](Bits<Real> bits) {
        return (bits & int64_t{1} << s) == 0 ? Real{} : Real{} + 1;
      };
      rows_[0][s] = is_in(planes[0][snps::kCalled] & planes[1][snps::kCalled]);
      const double* covariates = request_.covariates + (int64_t{word} * kBlock + s) * count;
      for (int k = 0; k < count; ++k) rows_[1 + k][s] = Real{} + covariates[k];
      for (int side = 0; side < 2; ++side) {
        rows_[1 + count + side][s] = is_in(planes[side][0]) + 2 * is_in(planes[side][1]);
      }
      rows_[3 + count][s] = rows_[1 + count][s] * rows_[2 + count][s];
    }
  }

  bool halted() const { return __atomic_load_n(halted_, __ATOMIC_RELAXED); }

  const snps::Request& request_;
  const snps::Table* const tables_;
  const bool* const halted_;
  const int terms_;
  Real last_{};  // the last coefficient, with the step that ended its fit
  Real coefficients_[kMost], step_[kMost], hessian_[kMost][kMost], rows_[kMost][kBlock];
};

}  // namespace lsdbs::LSDBS_ISA
