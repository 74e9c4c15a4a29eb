#include "gapped_path.hpp"

#include "gotoh.hpp"

namespace lsdbs {
namespace {

struct EvidenceScoring {
  using Score = double;  // a float would lose a light sequence's evidence along a genome

  void add_scores(int i, int first, int stop, double* sums) const {
    for (const auto [j, value] : matrix[i]) {
      if (first <= j && j < stop) sums[j] += value;
    }
  }

  Gap<double> down(int i, int j) const { return gap(columns, j + 1, rows.occupancy[i]); }
  Gap<double> across(int i, int j) const { return gap(rows, i + 1, columns.occupancy[j]); }

  static Gap<double> gap(const GapCosts& own, int place, float facing) {
    const float half = own.opening[place] / 2 * facing;
    return {half, own.extension[place] * facing, half};
  }

  const Sparse& matrix;
  const GapCosts rows, columns;
};

// Gives a column to every row of a path. Where the path has none, it goes on along its diagonal
// until it is level with its next pair.
std::vector<int> unbroken(const int32_t* partners, int rows, int columns) {
  std::vector<int> path(rows);
  for (int i = rows - 1, next = columns - 1; i >= 0; --i) {
    path[i] = next = partners[i] < 0 ? next : partners[i];
  }
  const int first =
      std::find_if(partners, partners + rows, [](int j) { return j >= 0; }) - partners;
  for (int i = first - 1; i >= 0; --i) path[i] = std::max(path[std::min(i + 1, rows - 1)] - 1, 0);
  for (int i = first + 1; i < rows; ++i) {
    if (partners[i] < 0) path[i] = std::min(path[i], path[i - 1] + 1);
  }
  return path;
}

}  // namespace

void best_gapped_path(const Sparse& matrix, const GapCosts& rows, const GapCosts& columns,
                      int radius, int32_t* partners) {
  const int height = matrix.rows(), width = matrix.columns;
  best_path(matrix, partners);
  const std::vector<int> path = unbroken(partners, height, width);
  std::vector<Reach> band(height);
  for (int i = 0; i < height; ++i) {
    band[i] = {i < radius ? 0 : std::max(path[i - radius] - radius, 0),
               i + radius >= height ? width : std::min(path[i + radius] + radius + 1, width)};
  }
  align_in_band(EvidenceScoring{matrix, rows, columns}, band, partners);
}

}  // namespace lsdbs
