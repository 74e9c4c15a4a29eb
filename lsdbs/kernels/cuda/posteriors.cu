// The pair HMM, with a pair for each thread.
//
// Layout: the threads of a warp interleave their scratch, and pad their columns to one width. Pairs
//         with the same rows then read and write whole lines of memory together.
#include "../forward_backward.hpp"

namespace lsdbs {

constexpr int kLanes = 32, kThreads = 64;

struct Shared {
  float odds[hmm::kLetters * hmm::kLetters];
};

// gpu/structs.py has the same layout.
struct Launch {
  const hmm::Model* model;
  const uint8_t* codes;  // the sequences, with their caps, each followed by one more code
  const int64_t* offsets;
  const float* openness;          // for each code
  const int64_t *rows, *columns;  // each pair's sequences
  const int32_t* widths;          // for each warp's worth of pairs
  float* scratch;
  hmm::Match* found;    // each thread's, while it works
  hmm::Match* matches;  // all, as far as there is room
  int64_t *starts, *counts;
  unsigned long long* total;
  int64_t pairs, threads, scratch_size, found_size, room, slab_columns;
};

extern __shared__ Shared shared[];

struct Thread : hmm::Scalar {
  static constexpr int stride = kLanes;

  LSDBS_INLINE int lengths() const { return sequence.count; }

  LSDBS_INLINE const float* odds(int column) const {
    return shared->odds + sequence.code(column) * hmm::kLetters;
  }

  LSDBS_INLINE float openness(int column) const { return sequence.openness_at(column); }

  LSDBS_INLINE void emit(int, hmm::Match match) { *end++ = match; }

  hmm::Letters sequence;
  hmm::Match* end;
};

LSDBS_INLINE hmm::Letters sequence(const Launch& launch, int64_t k) {
  const int64_t start = launch.offsets[k];
  return {launch.codes + start, launch.openness + start, int(launch.offsets[k + 1] - start - 1)};
}

extern "C" __global__ void __launch_bounds__(kThreads) posteriors(const Launch launch) {
  for (int i = threadIdx.x; i < hmm::kLetters * hmm::kLetters; i += blockDim.x) {
    shared->odds[i] = launch.model->odds[i / hmm::kLetters][i % hmm::kLetters];
  }
  __syncthreads();
  const int64_t me = int64_t{blockIdx.x} * blockDim.x + threadIdx.x, lane = me % kLanes;
  if (me >= launch.threads) return;
  float* const scratch = launch.scratch + (me - lane) * launch.scratch_size + lane;
  hmm::Match* const found = launch.found + me * launch.found_size;

  for (int64_t pair = me; pair < launch.pairs; pair += launch.threads) {
    const int width = launch.widths[pair / kLanes];
    const hmm::Shape shape{width, width < launch.slab_columns ? width : int(launch.slab_columns)};
    Thread thread{{}, sequence(launch, launch.columns[pair]), found};
    const hmm::Letters rows = sequence(launch, launch.rows[pair]);
    hmm::ForwardBackward<Thread>(thread, launch.model->transitions, rows, shape, scratch).run();

    const int64_t count = thread.end - found;
    const int64_t start = atomicAdd(launch.total, static_cast<unsigned long long>(count));
    launch.starts[pair] = start, launch.counts[pair] = count;
    if (start + count > launch.room) continue;
    for (int64_t k = 0; k < count; ++k) launch.matches[start + k] = found[k];
  }
}

}  // namespace lsdbs
