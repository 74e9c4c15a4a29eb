// The inputs that scans and tracebacks share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <utility>

#include "kernels.hpp"
#include "tuning.hpp"

namespace lsdbs {

// Sequences end to end, each followed by kEnd. `offsets` has one entry more than there are of them.
struct Sequences {
  const uint8_t* codes;
  const int64_t* offsets;
  int64_t count;

  Sequence operator[](int64_t i) const {
    return {codes + offsets[i], static_cast<int>(offsets[i + 1] - offsets[i] - 1)};
  }
};

// Called between passes, since one long pair can take hours. Another thread sets the flag.
inline void stop_if_halted(const bool* halted) {
  if (__atomic_load_n(halted, __ATOMIC_RELAXED)) throw std::runtime_error("halted");
}

// The same alignments, but of both sequences from end to end.
inline Scoring made_global(Scoring scoring) {
  scoring.global = true;
  scoring.edge = scoring.gap_open;
  scoring.bonus = 2 * std::exchange(scoring.gap_extend, 0);
  return scoring;
}

class Problem {
 public:
  // `positions` is null, or has a row for each of the queries' codes that replaces the matrix's.
  Problem(const InstructionSet& isa, const Scoring& scoring, Sequences queries,
          const ScoreRow* positions, Sequences subjects, const bool* halted)
      : scoring(scoring),
        queries(queries),
        subjects(subjects),
        isa_(isa),
        positions_(positions),
        halted_(halted) {
    const ScoreRow* first = positions ? positions + queries.offsets[0] : scoring.matrix;
    const ScoreRow* last = positions ? positions + queries.offsets[queries.count] : first + kCodes;
    for (; first < last; ++first) {
      for (const int8_t score : *first)
        lowest_ = std::min(lowest_, score), highest_ = std::max(highest_, score);
    }
  }

  bool has_positions() const { return positions_; }

  // From this row of a query on, if the rows have their own scores.
  const ScoreRow* positions(int query, int row) const {
    return positions_ ? positions_ + queries.offsets[query] + row : nullptr;
  }

  const ScoreRow& scores(int query, int row) const {
    return positions_ ? *positions(query, row) : scoring.matrix[queries[query].codes[row]];
  }

  // H in row 0 or column 0.
  int64_t on_edge(int row, int column) const { return scoring.edge * ((row == 0) + (column == 0)); }

  // By how much the kernels' score of a pair exceeds the real one.
  int64_t offset(int query, int64_t subject) const {
    const int64_t letters = int64_t{queries[query].length} + subjects[subject].length;
    return 2 * scoring.edge + letters * scoring.bonus / 2;
  }

  template <class T>
  const Kernels<T>& kernels() const {
    return isa_;
  }

  // The highest result that is sure in lanes of type T. Above it, a sum may have wrapped.
  template <class T>
  int64_t limit() const {
    return std::numeric_limits<T>::max() - std::max<int64_t>(highest_, 1) * scoring.scale -
           scoring.bonus;
  }

  // Whether lanes of type T hold every gap state at this level, and a useful range of scores.
  template <class T>
  bool fits(int level = 0) const {
    const int64_t gaps = scoring.gap_open + std::max(kWidths[level], 2) * scoring.gap_extend;
    return int64_t{lowest_} * scoring.scale - gaps > std::numeric_limits<T>::min() &&
           (limit<T>() - 2 * scoring.edge) / scoring.scale >= tuning::kLeastUsefulLimit;
  }

  template <class T>
  bool holds(int64_t score) const {
    return fits<T>() && score <= limit<T>();
  }

  void stop_if_halted() const { lsdbs::stop_if_halted(halted_); }

  const Scoring scoring;
  const Sequences queries, subjects;

 private:
  const InstructionSet& isa_;
  const ScoreRow* positions_;
  const bool* halted_;
  int8_t lowest_ = 0, highest_ = 0;
};

}  // namespace lsdbs
