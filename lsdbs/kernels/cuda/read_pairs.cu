// Aligns reads, with a pair for each thread. LSDBS_TRACE chooses between scores and tracebacks.
//
// Layout: the threads of a warp interleave their scratch, so that those in the same column read and
//         write whole lines of memory together.
#include "../read_trace.hpp"

namespace lsdbs {

constexpr int kLanes = 32, kThreads = 64;
constexpr int kBlocks = 8;  // as PAIR_BLOCKS in gpu/tuning.py; left alone, ptxas spills to fit more

struct Shared {
  reads::Scheme scheme;
};

// gpu/structs.py has the same layout.
struct Launch {
  const reads::Scheme* scheme;
  const uint8_t *reads, *references;
  const int64_t *read_offsets, *reference_offsets;
  reads::Pair* pairs;
  const reads::Ban* bans;
  int32_t* scratch;
  reads::Hit* hits;
  uint32_t* walked;  // each thread's runs, while it works
  uint32_t* runs;    // all, as far as there is room
  int64_t* starts;
  unsigned long long* total;
  int64_t count, threads, room;
  reads::Shape shape;
};

extern __shared__ Shared shared[];

using Thread = reads::Scalar<kLanes, true>;

extern "C" __global__ void __launch_bounds__(kThreads, kBlocks) read_pairs(const Launch launch) {
  const auto* scheme = reinterpret_cast<const int32_t*>(launch.scheme);
  for (unsigned i = threadIdx.x; i < sizeof(Shared) / 4; i += blockDim.x) {
    reinterpret_cast<int32_t*>(shared)[i] = scheme[i];
  }
  __syncthreads();
  const int64_t me = int64_t{blockIdx.x} * blockDim.x + threadIdx.x, place = me % kLanes;
  if (me >= launch.threads) return;
  const reads::Shape shape = launch.shape;
  int32_t* const scratch = launch.scratch + (me - place) * shape.lines * (shape.width + 1) + place;

  for (int64_t k = me; k < launch.count; k += launch.threads) {
    reads::Pair pair = launch.pairs[k];
    const int64_t* read = launch.read_offsets + pair.read;
    const int64_t* reference = launch.reference_offsets + pair.reference;
    reads::Hit hit{};
    reads::Lane lane{&pair, launch.reads + read[0], int(read[1] - read[0] - 1), &hit, nullptr};
    reads::Pass pass{&shared->scheme,
                     launch.bans,
                     launch.references + reference[0],
                     0,
                     int(reference[1] - reference[0] - 1),
                     &lane,
                     1,
                     shape,
                     scratch,
                     INT32_MAX,
                     nullptr};
    if (!LSDBS_TRACE) {
      reads::find<Thread>(pass);
      launch.pairs[k] = pair;
      continue;
    }
    pass.top = pair.top, pass.bottom = pair.bottom;
    lane.runs = launch.walked + me * (2 * shape.width + 1);
    reads::Traceback<Thread>(pass).run();
    const int64_t start = atomicAdd(launch.total, static_cast<unsigned long long>(hit.runs));
    launch.hits[k] = hit, launch.starts[k] = start;
    if (start + hit.runs > launch.room) continue;
    for (int n = 0; n < hit.runs; ++n) launch.runs[start + n] = lane.runs[hit.runs - 1 - n];
  }
}

}  // namespace lsdbs
