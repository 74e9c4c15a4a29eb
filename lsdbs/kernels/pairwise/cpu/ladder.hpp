// Exact scores, local or global, each in the narrowest lanes that hold it.
#pragma once

#include <tuple>
#include <vector>

#include "problem.hpp"
#include "scorer.hpp"

namespace lsdbs {

// A subject that a query has yet to be scored against. Until it is, `score` chooses the first lanes
// that are tried: see simd/widening.hpp.
struct Pending {
  int64_t subject, score;
};

// Each thread needs its own, which keeps the scratch memory of every type of lane.
class Ladder {
 public:
  explicit Ladder(const Problem& given)
      : problem(given), rungs(problem, problem, problem, problem) {}

  // Gives each subject its exact score against the query, as the kernels count it.
  void score(int query, std::vector<Pending>& pending);

  // Writes the real scores of listed pairs. Those of a query share lanes if they stand together.
  void score_pairs(const int64_t* queries, const int64_t* subjects, int64_t count, int64_t* scores);

  const Problem problem;
  std::tuple<Scorer<int8_t>, Scorer<int16_t>, Scorer<int32_t>, Scorer<int64_t>> rungs;
};

}  // namespace lsdbs
