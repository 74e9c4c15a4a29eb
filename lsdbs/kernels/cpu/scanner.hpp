// Finds every pair of a query and a subject whose exact score reaches its floor.
#pragma once

#include <tuple>
#include <vector>

#include "level_choice.hpp"
#include "problem.hpp"
#include "scorer.hpp"

namespace lsdbs {

struct Candidate {
  int64_t subject;
  int32_t query, score;
};

// The least score that is wanted, at least 1, for each query and class of subjects.
struct Floors {
  static constexpr uint8_t kSkipped = 255;  // the class of subjects that are not wanted at all

  const int32_t* scores;  // [query][class]
  int64_t class_count;
  const uint8_t* classes;  // of the subjects from `first` up to `last`
  int64_t first, last;

  int of(int query, int64_t subject) const {
    return scores[query * class_count + classes[subject - first]];
  }
};

// One thread's scanner. It keeps its scratch memory, and what it has learnt of the levels.
class Scanner {
 public:
  Scanner(const Problem& problem, bool sieve);

  std::vector<Candidate> scan(const Floors& floors);

  // How many cells were scanned at each level, and then how many were scored again.
  const std::array<int64_t, kLevels + 1>& cells() const { return cells_; }

 private:
  using Subjects = std::vector<int64_t>;  // longest first

  void first_pass(const int64_t* subjects, int count);
  void sort_out(int query, int level, const int64_t* subjects, int count, const int8_t* scores);
  template <class T>
  Subjects finish(int query, const Subjects& subjects);

  const Problem problem_;
  std::tuple<Scorer<int8_t>, Scorer<int16_t>, Scorer<int32_t>> scorers_;
  const int top_level_;
  std::vector<LevelChoice> choices_;  // for each query
  std::array<int64_t, kLevels + 1> cells_{};

  // During a scan:
  Floors floors_{};
  std::vector<Subjects> for_8_bits_, for_16_bits_;  // for each query, what the first pass left
  std::vector<Candidate> found_;
};

}  // namespace lsdbs
