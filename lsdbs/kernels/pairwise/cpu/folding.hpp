// Position-specific scores for the sieve, which one 16-byte shuffle can look up.
//
// A *fold* puts the 20 amino acids in 16 slots, so four slots hold two. Such a slot has the higher
// of their scores, which keeps the sieve an upper bound. Each row takes the fold that raises it
// least, and in most rows some fold pairs only letters that score alike anyway.
#pragma once

#include <vector>

#include "problem.hpp"

namespace lsdbs {

class Folding {
 public:
  explicit Folding(const Problem& problem);

  // The problem's scoring, whose matrix is as FoldedScores in strip_scores.hpp reads it.
  const Scoring& scoring() const { return scoring_; }

  const ScoreRow* rows(int query, int row) const {
    return &rows_[offsets_[query] - offsets_[0] + row].bytes;
  }

 private:
  struct Row {
    ScoreRow bytes;
  };

  Scoring scoring_;
  const int64_t* offsets_;
  std::vector<Row> rows_;
};

}  // namespace lsdbs
