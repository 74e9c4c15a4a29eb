#include "posteriors.hpp"

#include <cmath>

namespace lsdbs {
namespace {

// A larger forward matrix would leave a core's share of the cache, and is sooner computed twice.
constexpr int kWholeMatrixBytes = 4 << 20;

// A vector of posteriors takes as long as this many single ones.
constexpr int kPosteriorVectorCost = 2;

int whole_strips(int columns) { return (columns + hmm::kStrip - 1) / hmm::kStrip * hmm::kStrip; }

}  // namespace

int64_t scratch_size(int rows, hmm::Shape shape) {
  const int64_t fronts = 1 + (shape.columns + shape.slab_columns - 1) / shape.slab_columns;
  return shape.columns / hmm::kStrip + int64_t{shape.slab_columns} * rows +
         fronts * (hmm::kFrontSize * rows + hmm::kStoreSize);
}

hmm::Shape shape_for(int rows, int columns, int64_t room) {
  columns = whole_strips(columns);
  if (scratch_size(rows, {columns, columns}) <= room) return {columns, columns};
  return {columns, std::min(whole_strips(std::sqrt(hmm::kFrontSize * columns)), columns)};
}

void Posteriors::compute(const int64_t* rows, const int64_t* columns, int64_t pairs,
                         int64_t* counts, std::vector<hmm::Match>& matches) {
  for (int64_t next = 0; next < pairs;) {
    stop_if_halted(halted_);
    const int most = std::min<int64_t>(kernels_.vector.lanes, pairs - next);
    int count = 1;
    while (count < most && rows[next + count] == rows[next]) ++count;
    const bool together = worth_a_vector(rows[next], columns + next, count);
    if (!together) count = 1;
    run(together ? kernels_.vector : kernels_.scalar, rows[next], columns + next, count,
        counts + next, matches);
    next += count;
  }
}

bool Posteriors::worth_a_vector(int64_t rows, const int64_t* columns, int count) const {
  int64_t residues = 0;
  for (int k = 0; k < count; ++k) residues += sequences_[columns[k]].length;
  const int height = sequences_[rows].length, width = longest(columns, count);
  const int lanes = kernels_.vector.lanes;
  return residues >= kPosteriorVectorCost * width &&
         scratch_size(height, shape(height, width, lanes)) * lanes <= room_;
}

hmm::Shape Posteriors::shape(int rows, int columns, int lanes) const {
  const int64_t cached = kWholeMatrixBytes / sizeof(float);
  return shape_for(rows, columns, std::min(room_, cached) / lanes);
}

hmm::Letters Posteriors::letters(int64_t sequence) const {
  const auto [codes, length] = sequences_[sequence];
  return {codes, openness_ + sequences_.offsets[sequence], length};
}

int Posteriors::longest(const int64_t* columns, int count) const {
  int length = 0;
  for (int k = 0; k < count; ++k) length = std::max(length, sequences_[columns[k]].length);
  return length;
}

void Posteriors::run(const PosteriorKernel& kernel, int64_t rows, const int64_t* columns, int count,
                     int64_t* counts, std::vector<hmm::Match>& matches) {
  const int lanes = kernel.lanes;
  const hmm::Letters down = letters(rows);
  const hmm::Shape shape = this->shape(down.count, longest(columns, count), lanes);
  const size_t most = size_t(shape.columns) * hmm::kMostMatches;
  hmm::Match *const found = found_.reserve(most * lanes), *ends[kMostLanes];
  hmm::Letters across[kMostLanes];
  for (int k = 0; k < lanes; ++k) {
    across[k] = letters(columns[std::min(k, count - 1)]);  // spare lanes repeat the last
    ends[k] = found + k * most;
  }
  float* const scratch = scratch_.reserve(scratch_size(down.count, shape) * lanes);
  kernel.run({&model_, down, across, shape, scratch, ends});
  for (int k = 0; k < count; ++k) {
    counts[k] = ends[k] - (found + k * most);
    matches.insert(matches.end(), found + k * most, ends[k]);
  }
}

}  // namespace lsdbs
