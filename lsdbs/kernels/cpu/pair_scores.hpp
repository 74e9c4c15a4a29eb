// The exact scores of listed pairs, local or global.
#pragma once

#include <tuple>
#include <vector>

#include "problem.hpp"
#include "scorer.hpp"

namespace lsdbs {

class PairScores {
 public:
  explicit PairScores(const Problem& problem)
      : problem_(problem), scorers_(problem_, problem_, problem_) {}

  // The pairs of a query share the lanes, if they stand together.
  void compute(const int64_t* queries, const int64_t* subjects, int64_t count, int64_t* scores);

 private:
  using Places = std::vector<int64_t>;  // in the list, by falling length of their subjects

  template <class T>
  Places settle(int query, const int64_t* subjects, const Places& places, int64_t* scores);

  const Problem problem_;
  std::tuple<Scorer<int16_t>, Scorer<int32_t>, Scorer<int64_t>> scorers_;
};

}  // namespace lsdbs
