// Finds every pair of a query and a subject whose exact score reaches its floor.
//
// This is the CPU's cascade. Each batch of subjects gets a first pass in 8 bits, at the stage of
// kStages that suits the query. What passes a sieve, or overflows, is left to the Ladder.
// In a sieve, the members of a group share one lane, which holds their envelope.
#pragma once

#include <vector>

#include "ladder.hpp"
#include "stage_choice.hpp"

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
  const uint8_t* kinship;  // of the same subjects
  int64_t first, last;

  int of(int query, int64_t subject) const {
    return scores[query * class_count + classes[subject - first]];
  }
};

// Each thread needs its own. It keeps its scratch memory, and what it has learnt of the stages.
class Scanner {
 public:
  Scanner(const Problem& problem, bool sieve);

  std::vector<Candidate> scan(const Floors& floors);

  // Counts the cells that were scanned at each stage, and then those that were scored again.
  const std::array<int64_t, kStageCount + 1>& cells() const { return cells_; }

 private:
  // The subjects of one lane: a group's wanted members, or a single subject.
  struct Lane {
    const int64_t *members, *end;

    int count() const { return end - members; }
  };

  std::vector<Lane> lanes_of(const std::vector<int64_t>& subjects, bool by_group) const;
  int stage_for(int query, int64_t subject) const;
  void first_pass(const std::vector<int>& queries, const std::vector<Lane>& lanes);
  void scan_batch(const std::vector<int>& queries, const Lane* lanes, int count);
  void load_variants(const Lane* lanes, int count);
  void sort_out(int query, int stage, const Lane* lanes, int count, const int8_t* scores);
  void leave(int query, const Lane& lane, int64_t score);

  Ladder ladder_;
  const Problem& problem_ = ladder_.problem;
  const int top_stage_;
  std::vector<StageChoice> choices_;  // for each query
  std::array<int64_t, kStageCount + 1> cells_{};
  Buffer<uint8_t> variants_;

  // During a scan:
  Floors floors_{};
  std::vector<std::vector<Pending>> left_;  // for each query, what the first pass left
  std::vector<Candidate> found_;

  // Of the batch:
  int64_t lane_residues_ = 0, member_residues_ = 0;
};

}  // namespace lsdbs
