#include "sparse.hpp"

#include <algorithm>

namespace lsdbs {

Tally::Tally(int rows, int columns)
    : rows_(rows),
      columns_(columns),
      pages_per_row_((columns + kPage - 1) / kPage),
      pages_(page_of(rows + kPageRows, 0), -1) {
  blocks_.reserve(size_t(rows + kPageRows) * kBlock);
  sums_.reserve(size_t(rows) * 3 * kBlock);
}

Sparse Tally::finish(float least, const float* row_factors) const {
  Sparse matrix;
  matrix.columns = columns_;
  for (int row = 0; row < rows_; ++row) {
    const float factor = row_factors ? row_factors[row] : 1;
    for (int first = 0; first < columns_; first += kBlock) {
      const int32_t page = pages_[page_of(row, first)];
      if (page < 0) first += kPage - kBlock;
      const int32_t block = page < 0 ? -1 : blocks_[page + block_of(row, first)];
      if (block < 0) continue;
      Sparse::Cell kept[kBlock];
      int count = 0;
      for (unsigned k = 0; k < kBlock; ++k) {
        kept[count] = {int32_t(first + k), sums_[block + k] * factor};
        count += kept[count].value > least;
      }
      matrix.cells.insert(matrix.cells.end(), kept, kept + count);
    }
    matrix.starts.push_back(matrix.cells.size());
  }
  return matrix;
}

Sparse product(const Sparse& a, const Sparse& b) {
  Tally tally(a.columns, b.columns);
  for (int k = 0; k < a.rows(); ++k) {
    for (const auto [i, x] : a[k]) {
      for (const auto [j, y] : b[k]) tally.add(i, j, x * y);
    }
  }
  return tally.finish();
}

Sparse merged(const Sparse& a, const int32_t* a_places, const Sparse& b, const int32_t* b_places,
              int columns) {
  Sparse sum;
  sum.columns = columns;
  sum.cells.reserve(a.cells.size() + b.cells.size());
  for (int row = 0; row < a.rows(); ++row) {
    auto [x, x_end] = a[row];
    auto [y, y_end] = b[row];
    while (x < x_end || y < y_end) {
      const int32_t i = x < x_end ? a_places[x->column] : columns;
      const int32_t j = y < y_end ? b_places[y->column] : columns;
      const float value = (i <= j ? x++->value : 0) + (j <= i ? y++->value : 0);
      sum.cells.push_back({std::min(i, j), value});
    }
    sum.starts.push_back(sum.cells.size());
  }
  return sum;
}

void best_path(const Sparse& matrix, int32_t* partners) {
  struct Step {
    int32_t row, column;
    int64_t before;
  };
  struct Path {
    double sum = 0;
    int64_t last = -1;
  };
  std::vector<Step> steps;
  // The best path so far that ends left of each column. Those past the end are as the last.
  std::vector<Path> best(1);
  for (int row = 0; row < matrix.rows(); ++row) {
    const auto [first, last] = matrix[row];
    if (first < last && size_t(last[-1].column) + 2 > best.size()) {
      best.resize(last[-1].column + 2, Path(best.back()));
    }
    for (const Sparse::Cell* cell = last; cell != first;) {
      --cell;  // from the right, so that no path takes two
      const Path path{best[cell->column].sum + cell->value, int64_t(steps.size())};
      size_t j = cell->column + 1;
      if (path.sum <= best[j].sum) continue;
      steps.push_back({row, cell->column, best[cell->column].last});
      if (path.sum > best.back().sum) best.resize(j + 1);
      for (; j < best.size() && best[j].sum < path.sum; ++j) best[j] = path;
    }
  }
  std::fill_n(partners, matrix.rows(), -1);
  for (int64_t k = best.back().last; k >= 0; k = steps[k].before) {
    partners[steps[k].row] = steps[k].column;
  }
}

}  // namespace lsdbs
