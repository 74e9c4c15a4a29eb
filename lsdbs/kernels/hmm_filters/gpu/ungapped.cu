// The best ungapped segments of models and subjects. Compiled for one LSDBS_NUMBER and LSDBS_ROWS.
//
// Layout:   a warp takes a subject at a time, and each thread keeps kRows nodes in registers for
//           each tape. The layout's lanes run through the threads on the first tape, and then
//           again.
// Overflow: a sum may wrap or round only far above any least score, which has been noted by then.
#include "../../gpu/numbers.cuh"
#include "../../gpu/results.cuh"
#include "../problem.hpp"

namespace lsdbs {

using N = LSDBS_NUMBER;
using Word = N::Word;

constexpr int kRows = LSDBS_ROWS, kLanes = 32, kMostThreads = 512;
constexpr int kWords = filters::kLetters * kRows * kLanes;
constexpr unsigned kAllLanes = ~0u;
constexpr int kLowestByte = -128, kBarrier = -32768;  // cells do not stop at 255 here

struct Shared {
  Word scores[kWords];  // [letter][row][thread], so without bank conflicts
};

// __init__.py has the same layout.
struct Launch {
  Results<filters::Pair> results;
  filters::Layout layout;
  const uint8_t* codes;
  const uint32_t* starts;
  const int32_t *list, *lengths;
  uint16_t* borders;  // a pass's last row, for each residue from the first listed subject on
  int32_t subject_count, first_subject, blocks;
};

extern __shared__ Shared shared[];

LSDBS_INLINE void load_scores(const filters::Layout& layout, int pass) {
  const int8_t* const scores = layout.scores + int64_t{pass} * kWords * N::tapes;
  for (int i = threadIdx.x; i < kWords; i += blockDim.x) {
    const auto on_tape = [&](int tape) {
      const int score = scores[(i / kLanes * N::tapes + tape) * kLanes + i % kLanes];
      return score == kLowestByte ? kBarrier : score;
    };
    shared->scores[i] = N::pack(on_tape(0), on_tape(N::tapes - 1));
  }
}

// Returns the best cells of a thread's lanes.
LSDBS_INLINE Word sweep(const Launch& launch, int pass, int subject) {
  const int thread = threadIdx.x % kLanes, length = launch.lengths[subject];
  const uint32_t start = launch.starts[launch.list[subject]];
  const uint8_t* const codes = launch.codes + start;
  uint16_t* const border = launch.borders + (start - launch.starts[launch.list[0]]);
  const bool reads = thread == 0 && pass > 0;
  const bool writes = thread == 0 && pass + 1 < launch.layout.passes;

  Word h[kRows] = {}, best = 0;
  int letter = codes[0];
  uint32_t above = 0;  // this and the letter are read a step ahead, to hide the latency
  for (int j = 0; j < length; ++j) {
    const Word* const column = shared->scores + letter * kRows * kLanes + thread;
    const uint32_t before = __shfl_sync(kAllLanes, h[kRows - 1], (thread + kLanes - 1) % kLanes);
    const Word entering = thread ? before : N::tapes == 2 ? before << 16 | above : above;
    if (j + 1 < length) letter = codes[j + 1];
    if (reads) above = border[j + 1];
    if (writes) border[j] = N::tapes == 2 ? before >> 16 : before < 0xffff ? before : 0xffff;
    LSDBS_UNROLL
    for (int r = kRows - 1; r >= 0; --r) {
      h[r] = N::add_floored(r ? h[r - 1] : entering, column[r * kLanes]);
    }
    LSDBS_UNROLL
    for (int r = 0; r < kRows; r += 2) best = N::max3(best, h[r], h[r + (r + 1 < kRows)]);
  }
  return best;
}

// There is a block for each multiprocessor. A warp has the same subjects in every pass.
extern "C" __global__ void __launch_bounds__(kMostThreads, 1) ungapped(const Launch launch) {
  const filters::Layout& layout = launch.layout;
  const int warps = blockDim.x / kLanes, first = threadIdx.x / kLanes * launch.blocks + blockIdx.x;
  for (int pass = 0; pass < layout.passes; ++pass) {
    __syncthreads();
    load_scores(layout, pass);
    __syncthreads();
    for (int subject = first; subject < launch.subject_count; subject += warps * launch.blocks) {
      const Word best = sweep(launch, pass, subject);
      const filters::LengthTerms terms = layout.by_length[launch.lengths[subject]];
      LSDBS_UNROLL
      for (int tape = 0; tape < N::tapes; ++tape) {
        const int lane = (pass * N::tapes + tape) * kLanes + threadIdx.x % kLanes;
        const int least =
            filters::least_score(layout.significant[lane], layout.chained[lane], terms);
        if (N::get(best, tape) < least || layout.models[lane] < 0) continue;
        launch.results.put(launch.results.claim(1),
                           {layout.models[lane], launch.first_subject + subject});
      }
    }
  }
}

}  // namespace lsdbs
