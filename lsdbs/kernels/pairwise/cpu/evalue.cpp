#include "evalue.hpp"

#include <algorithm>
#include <cmath>

#include "../../normal.hpp"

namespace lsdbs {
namespace {

constexpr double kTiniest = 1e-300;  // less is 0, which keeps denormals out

}  // namespace

double Significance::evalue(double score, int64_t query_length, int64_t subject_length) const {
  const double deviation = std::sqrt(std::max(2 * alpha / lambda, alpha * score + beta));
  const double covariance = std::max(2 * sigma / lambda, sigma * score + tau);
  double room = 1, fits = 1;  // for an alignment of this score, in both sequences
  for (const int64_t length : {query_length, subject_length}) {
    const double spare = length - (a * score + b);
    const Normal n = normal(spare / deviation);
    room *= spare * n.distribution + deviation * n.density;
    fits *= n.distribution;
  }
  const double area = (room + covariance * fits) * (database_residues / subject_length);
  const double evalue = area * k * exponential(-lambda * score);
  return evalue < kTiniest ? 0 : evalue;
}

int Significance::least_score(double most, int64_t query_length, int64_t shortest, int64_t longest,
                              int guess) const {
  // E falls as the score rises, and E * length rises with the length. The margin covers rounding.
  const double allowed = std::max(most, kTiniest) * longest / shortest * (1 + 1e-6);
  const auto enough = [&](int score) { return evalue(score, query_length, shortest) <= allowed; };
  int low = guess - 1, high = guess;  // becomes: `high` is enough, and `low` is not or is 0
  for (int step = 1; !enough(high); step *= 2) low = high, high += step;
  for (int step = 1; low > 0 && enough(low); step *= 2) high = low, low = std::max(low - step, 0);
  while (high - low > 1) {
    const int middle = low + (high - low) / 2;
    (enough(middle) ? high : low) = middle;
  }
  return high;
}

}  // namespace lsdbs
