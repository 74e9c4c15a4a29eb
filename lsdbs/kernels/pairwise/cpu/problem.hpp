// The inputs that scans and tracebacks share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "../../simd/dispatch.hpp"
#include "kernels.hpp"

namespace lsdbs {

// Returns the scoring that aligns both sequences from end to end.
inline Scoring made_global(Scoring scoring) {
  scoring.global = true;
  scoring.edge = scoring.gap_open;
  scoring.bonus = 2 * std::exchange(scoring.gap_extend, 0);
  return scoring;
}

class Problem {
 public:
  // `positions` is null, or has a row for each of the queries' codes that replaces the matrix's.
  Problem(const std::string& instruction_set, const Scoring& scoring, Sequences queries,
          const ScoreRow* positions, Sequences subjects, const bool* halted)
      : scoring(scoring),
        queries(queries),
        subjects(subjects),
        kernels_(kernels_for<PairwiseKernels>(instruction_set)),
        positions_(positions),
        halted_(halted) {
    const ScoreRow* first = positions ? positions + queries.offsets[0] : scoring.matrix;
    const ScoreRow* last = positions ? positions + queries.offsets[queries.count] : first + kCodes;
    int8_t lowest = 0, highest = 0;  // members could alias the scores, and stop vectorisation
    for (const int8_t *score = *first, *end = score + (last - first) * kCodes; score < end;
         ++score) {
      lowest = std::min(lowest, *score), highest = std::max(highest, *score);
    }
    lowest_ = lowest, highest_ = highest;
  }

  bool has_positions() const { return positions_; }

  // Returns a query's position-specific scores from this row on, or null if it has none.
  const ScoreRow* positions(int query, int row) const {
    return positions_ ? positions_ + queries.offsets[query] + row : nullptr;
  }

  const ScoreRow& scores(int query, int row) const {
    return positions_ ? *positions(query, row) : scoring.matrix[queries[query].codes[row]];
  }

  // Returns H in row 0 or column 0.
  int64_t on_edge(int row, int column) const { return scoring.edge * ((row == 0) + (column == 0)); }

  // Returns by how much the kernels' score of a pair exceeds the real one.
  int64_t offset(int query, int64_t subject) const {
    const int64_t letters = int64_t{queries[query].length} + subjects[subject].length;
    return 2 * scoring.edge + letters * scoring.bonus / 2;
  }

  template <class T>
  const Kernels<T>& kernels() const {
    return kernels_;
  }

  // Returns the highest result that is sure in lanes of type T. Above it, a sum may have wrapped.
  template <class T>
  int64_t limit() const {
    return std::numeric_limits<T>::max() - std::max<int64_t>(highest_, 1) * scoring.scale -
           scoring.bonus;
  }

  // Whether lanes of type T hold every gap state at this stage, and a useful range of scores.
  template <class T>
  bool fits(int stage = 0) const {
    if (sizeof(T) == 1 && (scoring.global || scoring.scale > 1)) return false;
    const int64_t gaps = scoring.gap_open + std::max(kStages[stage].width, 2) * scoring.gap_extend;
    return int64_t{lowest_} * scoring.scale - gaps > std::numeric_limits<T>::min() &&
           (limit<T>() - 2 * scoring.edge) / scoring.scale >= tuning::kLeastUsefulLimit;
  }

  // Returns that limit, or -1 if the lanes cannot be used, as simd/widening.hpp expects.
  template <class T>
  int64_t usable_limit() const {
    return fits<T>() ? limit<T>() : -1;
  }

  template <class Item, class SubjectOf>
  void sort_longest_first(std::vector<Item>& items, SubjectOf subject_of) const {
    const auto longer = [&](const Item& a, const Item& b) {
      return subjects[subject_of(a)].length > subjects[subject_of(b)].length;
    };
    if (!std::is_sorted(items.begin(), items.end(), longer))
      std::stable_sort(items.begin(), items.end(), longer);
  }

  void stop_if_halted() const { lsdbs::stop_if_halted(halted_); }

  const Scoring scoring;
  const Sequences queries, subjects;

 private:
  const PairwiseKernels& kernels_;
  const ScoreRow* positions_;
  const bool* halted_;
  int8_t lowest_ = 0, highest_ = 0;
};

}  // namespace lsdbs
