// Aligns reads. LSDBS_TRACE chooses between scores and tracebacks. LSDBS_TEAM is the threads that
// share a pair: 1 or, where there are too few pairs to fill the card, a warp's.
//
// Layout: lone threads interleave their scratch with the rest of their warp, so that those in the
//         same column read and write whole lines of memory together.
#include "../../gpu/pair_launch.cuh"
#include "../traceback.hpp"

namespace lsdbs {

constexpr int kTeam = LSDBS_TEAM, kTeamsInWarp = kLanes / kTeam;

// The blocks that a multiprocessor holds without spilling registers. Left alone, ptxas fits more.
constexpr int kBlocks = __CUDA_ARCH__ < 1200 ? 8 : kTeam == 1 ? 6 : 4;

struct Shared {
  reads::Scheme scheme;
};

// __init__.py has the same layout.
struct Launch {
  Results<uint32_t> results;  // the runs of all hits
  Turn turn;
  const reads::Scheme* scheme;
  const uint8_t *reads, *references;
  const int64_t *read_offsets, *reference_offsets;
  reads::Pair* pairs;
  const reads::Ban* bans;
  int32_t* scratch;
  reads::Hit* hits;
  uint32_t* walked;  // each team's runs, while it works
  int64_t* starts;   // of each hit's runs
  int64_t scratch_size;
  reads::Shape shape;
};

extern __shared__ Shared shared[];

struct Thread : reads::Scalar<kTeamsInWarp, true> {
  static constexpr int team = kTeam;

  static LSDBS_INLINE int member() { return threadIdx.x % kTeam; }
  static LSDBS_INLINE void sync() { __syncwarp(); }
  static LSDBS_INLINE int from_leader(int x) { return __shfl_sync(~0u, x, 0); }
};

struct State {
  int64_t pair;
  reads::Traceback<Thread>::Progress progress{};
};

// Works on the team's pair, and returns whether that is finished.
LSDBS_INLINE bool align(const Launch& launch, int64_t team, State& state, int& allowance) {
  const int64_t k = state.pair, place = team % kTeamsInWarp;
  const bool leads = Thread::member() == 0;
  reads::Pair pair = launch.pairs[k];
  const int64_t* read = launch.read_offsets + pair.read;
  const int64_t* reference = launch.reference_offsets + pair.reference;
  reads::Lane lane{&pair, launch.reads + read[0], int(read[1] - read[0] - 1), nullptr, nullptr};
  reads::Pass pass{&shared->scheme,
                   launch.bans,
                   launch.references + reference[0],
                   0,
                   int(reference[1] - reference[0] - 1),
                   &lane,
                   1,
                   launch.shape,
                   launch.scratch + (team - place) * launch.scratch_size + place,
                   INT32_MAX,
                   nullptr,
                   &allowance};
  if (!LSDBS_TRACE) {
    const bool has_finished = reads::find<Thread>(pass, state.progress.at);
    if (kTeam > 1) Thread::sync();
    if (leads) launch.pairs[k] = pair;
    return has_finished;
  }

  pass.top = pair.top, pass.bottom = pair.bottom;
  lane.hit = launch.hits + k, lane.runs = launch.walked + team * (2 * launch.shape.width + 1);
  if (leads && !state.progress.has_started) *lane.hit = {};
  if (!reads::Traceback<Thread>(pass, state.progress).run()) return false;
  if (leads) {
    const int runs = lane.hit->runs;
    const int64_t start = launch.starts[k] = launch.results.claim(runs);
    for (int n = 0; n < runs; ++n) launch.results.put(start + n, lane.runs[runs - 1 - n]);
  }
  return true;
}

extern "C" __global__ void __launch_bounds__(kThreads, kBlocks) read_pairs(const Launch launch) {
  const auto* scheme = reinterpret_cast<const int32_t*>(launch.scheme);
  for (unsigned i = threadIdx.x; i < sizeof(Shared) / 4; i += blockDim.x) {
    reinterpret_cast<int32_t*>(shared)[i] = scheme[i];
  }
  __syncthreads();
  const int64_t team = (int64_t{blockIdx.x} * blockDim.x + threadIdx.x) / kTeam;
  if (team >= launch.turn.teams) return;

  State state = launch.turn.state_of<State>(team);
  int allowance = launch.turn.allowance;
  while (state.pair < launch.turn.pairs && align(launch, team, state, allowance)) {
    state = {state.pair + launch.turn.teams};
  }
  if (kTeam > 1) Thread::sync();
  if (Thread::member() == 0) launch.turn.save(team, state, launch.results.counters);
}

}  // namespace lsdbs
