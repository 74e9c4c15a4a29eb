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

// The matches in a window of a pair's DP matrix, and the anchor that leads up to the window.
struct Decoded {
  int32_t row, column;  // of the window's first cell
  int32_t anchored;     // the certain matches on the diagonal before that cell
  const hmm::Match* matches;
  int64_t count;
};

class Evidence {
 public:
  // The lengths and all matches must outlive this.
  explicit Evidence(const int64_t* lengths) : lengths_(lengths) {}

  // Takes all the windows of a pair. Returns the sum of the squared probabilities, which is higher
  // for a more certain alignment.
  double add(int64_t rows, int64_t columns, std::vector<Decoded> windows);

  // Sums every pair of a member of each side, times their weights. A residue matches itself.
  Tally sum(const Side& down, const Side& across) const;

  // For each residue of each member of `own`, adds the weighted posteriors of its pairs with those
  // residues of `others` that are in its column. `sums` is laid out as the places of `own`.
  void add_support(const Side& own, const Side& others, float* sums) const;

 private:
  // Calls visit(position in x, position in y, probability of kCertain) for each match.
  template <class Visit>
  void for_each_match(int64_t x, int64_t y, Visit visit) const;

  static uint64_t key(int64_t rows, int64_t columns) { return uint64_t(rows) << 32 | columns; }

  const int64_t* const lengths_;
  std::unordered_map<uint64_t, std::vector<Decoded>> pairs_;
};

}  // namespace lsdbs
