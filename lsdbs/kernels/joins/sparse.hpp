// Sparse matrices of the evidence that two columns belong together, and the best path through one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace lsdbs {

struct Sparse {
  struct Cell {
    int32_t column;
    float value;
  };
  struct Row {
    const Cell *first, *last;
    const Cell* begin() const { return first; }
    const Cell* end() const { return last; }
  };

  int rows() const { return starts.size() - 1; }
  Row operator[](int i) const { return {cells.data() + starts[i], cells.data() + starts[i + 1]}; }

  int columns = 0;
  std::vector<int64_t> starts{0};
  std::vector<Cell> cells;  // by row, and then by column
};

// Adds up values in any order of cells. Only the stretches of a row that are touched take memory.
class Tally {
 public:
  Tally(int rows, int columns);

  void add(int row, int column, float value) {
    int32_t& block = blocks_[size_t(row) * blocks_per_row_ + unsigned(column) / kBlock];
    if (block < 0) block = new_block();
    sums_[size_t(block) * kBlock + unsigned(column) % kBlock] += value;
  }

  // The sums that are above `least`, each row times its factor if there are any.
  Sparse finish(float least = 0, const float* row_factors = nullptr) const;

 private:
  static constexpr unsigned kBlock = 32;

  int32_t new_block();

  const int rows_, columns_, blocks_per_row_;
  std::vector<int32_t> blocks_;
  std::vector<float> sums_;
};

// The transpose of a, times b.
Sparse product(const Sparse& a, const Sparse& b);

// The sum of a and b, once their columns have moved to the given places, which keep their order.
Sparse merged(const Sparse& a, const int32_t* a_places, const Sparse& b, const int32_t* b_places,
              int columns);

// Of all sets of cells whose rows and columns both rise, the one with the highest sum.
// Writes each row's column, or -1.
void best_path(const Sparse& matrix, int32_t* partners);

}  // namespace lsdbs
