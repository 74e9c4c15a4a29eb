#include "posteriors.hpp"

#include <cmath>

namespace lsdbs {
namespace {

// A larger forward matrix would leave a core's share of the cache, and is sooner computed twice.
constexpr int kWholeMatrixBytes = 4 << 20;

// A vector of posteriors takes as long as this many single ones.
constexpr int kPosteriorVectorCost = 2;

int whole_strips(int columns) { return (columns + hmm::kStrip - 1) / hmm::kStrip * hmm::kStrip; }

int widest(const hmm::Window* windows, int count) {
  int width = 0;
  for (int k = 0; k < count; ++k) width = std::max(width, windows[k].columns.length());
  return width;
}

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

void Posteriors::compute(const hmm::Window* windows, int64_t count, int64_t* counts,
                         std::vector<hmm::Match>& matches) {
  for (int64_t next = 0; next < count;) {
    const hmm::Window* const own = windows + next;
    const auto has_same_rows = [&](const hmm::Window& other) {
      return other.rows.first == own->rows.first && other.rows.stop == own->rows.stop;
    };
    const int most = std::min<int64_t>(kernels_.vector.lanes, count - next);
    int taken = std::find_if_not(own, own + most, has_same_rows) - own;
    const bool together = worth_a_vector(own, taken);
    if (!together) taken = 1;
    run(together ? kernels_.vector : kernels_.scalar, own, taken, counts + next, matches);
    next += taken;
  }
}

bool Posteriors::worth_a_vector(const hmm::Window* windows, int count) const {
  int64_t residues = 0;
  for (int k = 0; k < count; ++k) residues += windows[k].columns.length();
  const int height = windows->rows.length(), width = widest(windows, count);
  const int lanes = kernels_.vector.lanes;
  return residues >= kPosteriorVectorCost * width &&
         scratch_size(height, shape(height, width, lanes)) * lanes <= room_;
}

hmm::Shape Posteriors::shape(int rows, int columns, int lanes) const {
  const int64_t cached = kWholeMatrixBytes / sizeof(float);
  return shape_for(rows, columns, std::min(room_, cached) / lanes);
}

void Posteriors::run(const PosteriorKernel& kernel, const hmm::Window* windows, int count,
                     int64_t* counts, std::vector<hmm::Match>& matches) {
  const int lanes = kernel.lanes;
  const hmm::Letters down = problem_.letters(windows->rows);
  const hmm::Shape shape = this->shape(down.count, widest(windows, count), lanes);
  const size_t most = size_t(shape.columns) * hmm::kMostMatches;
  hmm::Match *const found = found_.reserve(most * lanes), *ends[kMostLanes];
  hmm::Letters across[kMostLanes];
  for (int k = 0; k < lanes; ++k) {
    across[k] =
        problem_.letters(windows[std::min(k, count - 1)].columns);  // spare lanes repeat the last
    ends[k] = found + k * most;
  }
  float* const scratch = scratch_.reserve(scratch_size(down.count, shape) * lanes);
  kernel.run({problem_.model, down, across, shape, scratch, ends, halted_});
  stop_if_halted(halted_);
  for (int k = 0; k < count; ++k) {
    counts[k] = ends[k] - (found + k * most);
    matches.insert(matches.end(), found + k * most, ends[k]);
  }
}

}  // namespace lsdbs
