// Neighbour joining (Saitou and Nei 1987). docs/alignment-algorithms.md explains the bound.
#pragma once

#include <cstdint>
#include <vector>

namespace lsdbs {

// Leaves are nodes 0 to n - 1, and the k-th join makes node n + k.
struct Join {
  int64_t nodes[2];
  double lengths[2];
};

class NeighbourJoining {
 public:
  // Works in the matrix, which is in SciPy's condensed form.
  NeighbourJoining(double* distances, int leaves);

  // There are n - 1. The last has the halves of the one edge that is left.
  Join next();

  int64_t rows_scanned() const { return rows_scanned_; }

 private:
  // A node lives in a row. Its reach is its mean distance, in the sense of the criterion.
  struct Row {
    int64_t node;
    double sum = 0;
    double bound = 0;  // less drift_, it is at most distance - reach for every later row
    int partner = -1;
  };

  double& distance(int a, int b) const;
  void scan(int row);
  int best_row();
  void update_reaches();

  double* const distances_;
  const int leaves_;
  std::vector<int> alive_;
  std::vector<Row> rows_;
  std::vector<double> reaches_;  // minus infinity where a row is dead
  double drift_ = 0;             // the sum, over the joins, of the most that a reach has grown
  int64_t rows_scanned_ = 0;
};

}  // namespace lsdbs
