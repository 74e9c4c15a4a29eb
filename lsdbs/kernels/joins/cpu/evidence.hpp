// The posteriors of many pairs, to be summed over the pairs of two groups.
#pragma once

#include <unordered_map>

#include "../../pair_hmm/problem.hpp"
#include "sparse.hpp"

namespace lsdbs {

// Where the residues of some sequences lie along one side of a matrix.
struct Side {
  const int64_t* members;
  const float* weights;  // of each member
  int64_t count;
  const int32_t* places;  // of every sequence's residues
  const int64_t* starts;  // of each sequence, in those
  int width;
};

class Evidence {
 public:
  // The lengths and all matches must outlive this.
  explicit Evidence(const int64_t* lengths) : lengths_(lengths) {}

  // Returns the sum of the squared probabilities, which is higher for a more certain alignment.
  double add(int64_t rows, int64_t columns, const hmm::Match* matches, int64_t count);

  // Sums every pair of a member of each side, times their weights. A residue matches itself.
  Tally sum(const Side& down, const Side& across) const;

 private:
  struct Matches {
    const hmm::Match* first;
    int64_t count;
  };

  static uint64_t key(int64_t rows, int64_t columns) { return uint64_t(rows) << 32 | columns; }

  const int64_t* const lengths_;
  std::unordered_map<uint64_t, Matches> pairs_;
};

}  // namespace lsdbs
