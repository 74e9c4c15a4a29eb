// The pair HMM, with a pair for each thread.
//
// Layout: the threads of a warp interleave their scratch, and pad their columns to one width. Pairs
//         with the same rows then read and write whole lines of memory together.
#include "../../gpu/pair_launch.cuh"
#include "../forward_backward.hpp"

namespace lsdbs {

struct Shared {
  float odds[hmm::kLetters * hmm::kLetters];
};

// __init__.py has the same layout.
struct Launch {
  Results<hmm::Match> results;
  Turn turn;
  const hmm::Model* model;
  const uint8_t* codes;  // the sequences, with their caps, each followed by one more code
  const int64_t* offsets;
  const float* openness;          // for each code
  const int64_t *rows, *columns;  // each pair's sequences
  const int32_t* widths;          // for each warp's worth of pairs
  float* scratch;
  hmm::Match* found;         // each thread's, while it works
  int64_t *starts, *counts;  // of each pair's results
  int64_t scratch_size, found_size, slab_columns;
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

struct State {
  int64_t pair;
  int found = 0;
  hmm::ForwardBackward<Thread>::Progress progress{};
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
  if (me >= launch.turn.teams) return;
  float* const scratch = launch.scratch + (me - lane) * launch.scratch_size + lane;
  hmm::Match* const found = launch.found + me * launch.found_size;

  State state = launch.turn.state_of<State>(me);
  for (int allowance = launch.turn.allowance; state.pair < launch.turn.pairs;) {
    const int64_t pair = state.pair;
    const int width = launch.widths[pair / kLanes];
    const hmm::Shape shape{width, width < launch.slab_columns ? width : int(launch.slab_columns)};
    Thread thread{{}, sequence(launch, launch.columns[pair]), found + state.found};
    const hmm::Letters rows = sequence(launch, launch.rows[pair]);
    hmm::ForwardBackward<Thread> passes(thread, launch.model->transitions, rows, shape, scratch);
    const bool has_finished = passes.run(state.progress, allowance);
    state.found = thread.end - found;
    if (!has_finished) break;

    const int64_t start = launch.results.claim(state.found);
    launch.starts[pair] = start, launch.counts[pair] = state.found;
    for (int k = 0; k < state.found; ++k) launch.results.put(start + k, found[k]);
    state = {pair + launch.turn.teams};
  }
  launch.turn.save(me, state, launch.results.counters);
}

}  // namespace lsdbs
