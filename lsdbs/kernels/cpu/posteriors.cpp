#include "posteriors.hpp"

#include <cmath>

namespace lsdbs {
namespace {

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
    const int most = std::min<int64_t>(isa_.posteriors.lanes, pairs - next);
    int count = 1;
    while (count < most && rows[next + count] == rows[next]) ++count;
    const bool together = worth_a_vector(rows[next], columns + next, count);
    if (!together) count = 1;
    run(together ? isa_.posteriors : isa_.lone_posteriors, rows[next], columns + next, count,
        counts + next, matches);
    next += count;
  }
}

bool Posteriors::worth_a_vector(int64_t rows, const int64_t* columns, int count) const {
  int64_t residues = 0;
  for (int k = 0; k < count; ++k) residues += sequences_[columns[k]].length;
  const int height = sequences_[rows].length, width = longest(columns, count);
  const int64_t room = room_ / isa_.posteriors.lanes;
  return residues >= tuning::kPosteriorVectorCost * width &&
         scratch_size(height, shape_for(height, width, room)) <= room;
}

int Posteriors::longest(const int64_t* columns, int count) const {
  int length = 0;
  for (int k = 0; k < count; ++k) length = std::max(length, sequences_[columns[k]].length);
  return length;
}

void Posteriors::run(const PosteriorKernel& kernel, int64_t rows, const int64_t* columns, int count,
                     int64_t* counts, std::vector<hmm::Match>& matches) {
  const int lanes = kernel.lanes;
  const Sequence down = sequences_[rows];
  const hmm::Shape shape = shape_for(down.length, longest(columns, count), room_ / lanes);
  float* const odds = odds_.reserve(size_t(shape.columns) * hmm::kLetters * lanes);
  float* const openness = column_openness_.reserve((shape.columns + 1) * lanes);
  alignas(kMostLanes) int32_t lengths[kMostLanes];
  Sequence across[kMostLanes];
  const float* across_openness[kMostLanes];
  for (int k = 0; k < lanes; ++k) {
    const int64_t sequence = columns[std::min(k, count - 1)];  // spare lanes repeat the last
    across[k] = sequences_[sequence], lengths[k] = across[k].length;
    across_openness[k] = openness_ + sequences_.offsets[sequence];
  }
  for (int j = 0; j <= shape.columns; ++j) {
    for (int k = 0; k < lanes; ++k) {
      const int place = std::min(j, lengths[k] - 1);  // the last cap pads
      openness[j * lanes + k] = across_openness[k][std::min(j, lengths[k])];
      if (j == shape.columns) continue;
      const float* from = model_.odds[across[k].codes[place]];
      float* to = odds + size_t(j) * hmm::kLetters * lanes + k;
      for (int letter = 0; letter < hmm::kLetters; ++letter) to[letter * lanes] = from[letter];
    }
  }

  const size_t most = size_t(shape.columns) * hmm::kMostMatches;
  hmm::Match *const found = found_.reserve(most * lanes), *ends[kMostLanes];
  for (int k = 0; k < lanes; ++k) ends[k] = found + k * most;
  kernel.run({&model_.transitions,
              {down.codes, openness_ + sequences_.offsets[rows], down.length},
              lengths,
              odds,
              openness,
              shape,
              scratch_.reserve(scratch_size(down.length, shape) * lanes),
              ends});
  for (int k = 0; k < count; ++k) {
    counts[k] = ends[k] - (found + k * most);
    matches.insert(matches.end(), found + k * most, ends[k]);
  }
}

}  // namespace lsdbs
