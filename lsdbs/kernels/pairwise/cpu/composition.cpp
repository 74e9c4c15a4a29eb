#include "composition.hpp"

#include "../../elementary.hpp"

namespace lsdbs {
namespace {

constexpr int kHalvings = 18;

// Turns coordinates, which are 1-based and inclusive, into a half-open range.
std::pair<int, int> widened(int start, int end, int least, int length) {
  const int size = std::min(std::max(end - start + 1, least), length);
  const int first = std::clamp(start - 1 - (size - (end - start + 1)) / 2, 0, length - size);
  return {first, first + size};
}

}  // namespace

double ScoreCounts::lambda() const {
  int lowest = INT8_MAX, highest = INT8_MIN;
  double total = 0;
  for (int score = INT8_MIN; score <= INT8_MAX; ++score) {
    if (const double count = counts_[score - INT8_MIN]; count > 0) {
      lowest = std::min(lowest, score), highest = score, total += count;
    }
  }
  if (highest <= 0) return kHighestLambda;
  double low = 0, high = kHighestLambda;
  for (int k = 0; k < kHalvings; ++k) {
    // Both sides of the equation are divided by exp(lambda * highest).
    const double middle = (low + high) / 2, step = exponential(-middle);
    double sum = 0;
    for (int score = lowest; score <= highest; ++score)
      sum = sum * step + counts_[score - INT8_MIN];
    (sum > total * exponential(-middle * highest) ? high : low) = middle;
  }
  return low;
}

double local_lambda(const Problem& problem, int query, int64_t subject, const Alignment& alignment,
                    int least, Counts letters) {
  const Sequence columns = problem.subjects[subject];
  const auto [left, right] =
      widened(alignment.subject_start, alignment.subject_end, least, columns.length);
  for (int j = left; j < right; ++j) ++letters[columns.codes[j]];

  const auto [top, bottom] =
      widened(alignment.query_start, alignment.query_end, least, problem.queries[query].length);
  ScoreCounts scores;
  for (int i = top; i < bottom; ++i) scores.add(problem.scores(query, i), letters);
  return scores.lambda();
}

}  // namespace lsdbs
