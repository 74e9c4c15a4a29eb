// The pair HMM, with a pair for each thread. LSDBS_PROFILES says whether they are of profiles.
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
  hmm::Problem problem;
  const hmm::Window* windows;  // one for each pair
  const int32_t* widths;       // for each warp's worth of pairs
  float* scratch;
  hmm::Match* found;         // each thread's, while it works
  int64_t *starts, *counts;  // of each pair's results
  int64_t scratch_size, found_size, slab_columns;
};

extern __shared__ Shared shared[];

struct Thread : hmm::Scalar {
  static constexpr int stride = kLanes;
  static constexpr bool has_profiles = LSDBS_PROFILES;

  LSDBS_INLINE const float* odds(int column) const {
    if (has_profiles) return sequence.profile_at(column);
    return shared->odds + sequence.code(column) * hmm::kLetters;
  }

  template <class Get>
  LSDBS_INLINE float each(Get get) const {
    return get(sequence);
  }

  LSDBS_INLINE void emit(int, hmm::Match match) { *end++ = match; }

  hmm::Letters sequence;
  hmm::Match* end;
};

struct State {
  int64_t pair;
  int found = 0;
  hmm::ForwardBackward<Thread>::Progress progress{};
};

extern "C" __global__ void __launch_bounds__(kThreads) posteriors(const Launch launch) {
  for (int i = threadIdx.x; i < hmm::kLetters * hmm::kLetters; i += blockDim.x) {
    shared->odds[i] = launch.problem.model->odds[i / hmm::kLetters][i % hmm::kLetters];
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
    Thread thread{{}, launch.problem.letters(launch.windows[pair].columns), found + state.found};
    const hmm::Letters rows = launch.problem.letters(launch.windows[pair].rows);
    hmm::ForwardBackward<Thread> passes(thread, launch.problem.model->transitions, rows, shape,
                                        scratch);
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
