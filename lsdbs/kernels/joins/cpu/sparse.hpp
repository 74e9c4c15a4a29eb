// Sparse matrices of the evidence that two columns belong together, and the best path through one.
#pragma once

#include <cstddef>
#include <cstdint>
#include <new>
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
    const unsigned i = row, j = column;
    int32_t& page = pages_[page_of(i, j)];
    if (page < 0) page = extend(blocks_, -1, kPageRows * kBlock);
    int32_t& block = blocks_[page + block_of(i, j)];
    if (block < 0) block = extend(sums_, 0.f, kBlock);
    sums_[block + j % kBlock] += value;
  }

  // The sums that are above `least`, each row times its factor if there are any.
  Sparse finish(float least = 0, const float* row_factors = nullptr) const;

 private:
  static constexpr unsigned kBlock = 32, kPage = kBlock * kBlock;  // columns
  static constexpr unsigned kPageRows = 32;

  size_t page_of(unsigned i, unsigned j) const {
    return size_t(i / kPageRows) * pages_per_row_ + j / kPage;
  }

  static unsigned block_of(unsigned i, unsigned j) {
    return i % kPageRows * kBlock + j / kBlock % kBlock;
  }

  // Returns where the new items start.
  template <class T>
  static __attribute__((noinline)) int32_t extend(std::vector<T>& items, T empty, unsigned count) {
    if (items.size() > INT32_MAX - count) throw std::bad_alloc();
    items.resize(items.size() + count, empty);
    return items.size() - count;
  }

  const int rows_, columns_, pages_per_row_;
  std::vector<int32_t> pages_, blocks_;  // where each is in the next array, or -1
  std::vector<float> sums_;
};

// The transpose of a, times b.
Sparse product(const Sparse& a, const Sparse& b);

// The sum of a and b, once their columns have moved to the given places, which keep their order.
Sparse merged(const Sparse& a, const int32_t* a_places, const Sparse& b, const int32_t* b_places,
              int columns);

// Finds, of all sets of cells whose rows and columns both rise, the one with the highest sum.
// Writes each row's column, or -1.
void best_path(const Sparse& matrix, int32_t* partners);

}  // namespace lsdbs
