// Recovers the alignment of a pair whose score is known.
//
// Ties: the alignment ends at the first subject position that reaches the score, and there at the
// first query position. Going back, it takes a pair of letters if it can, else the shortest gap in
// the subject, else the shortest gap in the query, and it starts as soon as no score is left.
// A global alignment goes back in the same way, from the last cell to the first.
#pragma once

#include <string>
#include <tuple>

#include "problem.hpp"
#include "striped_query.hpp"

namespace lsdbs {

// Coordinates are 1-based and inclusive. A local alignment that scores 0 is empty, and all zeros.
struct Alignment {
  int32_t query_start, query_end, subject_start, subject_end;
  int32_t length, identities, positives, gaps, gap_runs;
};

class Tracer {
 public:
  explicit Tracer(const Problem& problem)
      : problem_(problem), workspaces_(problem_, problem_, problem_, problem_) {}

  // Appends the two aligned rows, in letters and '-', to `query_row` and `subject_row`.
  Alignment trace(int query, int64_t subject, int64_t score, std::string& query_row,
                  std::string& subject_row);

  template <class T>
  struct Workspace {
    Workspace(const Problem& problem) : query(problem), highest(problem.usable_limit<T>()) {}
    int64_t limit() const { return highest; }

    StripedQuery<T> query;
    Buffer<T> slab, f;
    const int64_t highest;
  };

 private:
  const Problem problem_;
  std::tuple<Workspace<int8_t>, Workspace<int16_t>, Workspace<int32_t>, Workspace<int64_t>>
      workspaces_;
};

}  // namespace lsdbs
