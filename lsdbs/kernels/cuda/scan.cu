// Queries against a stream of subjects. Compiled for one LSDBS_NUMBER, LSDBS_ROWS, LSDBS_WIDTH
// and LSDBS_GLOBAL.
//
// Layout:   each lane keeps kRows rows of the matrix in registers, and works one column behind the
//           lane above it. Queries lie end to end down the lanes, and on through further passes.
//           Subjects lie end to end too, so the wavefront does not drain between them.
// Overflow: a score above Launch::limit is reported, to be redone wider.
#include "launch.cuh"
#include "numbers.cuh"

namespace lsdbs {

using N = LSDBS_NUMBER;
using Word = N::Word;

constexpr int kRows = LSDBS_ROWS, kWidth = LSDBS_WIDTH;
constexpr bool kGlobal = LSDBS_GLOBAL;
constexpr int kLanes = 32, kMostThreads = 512;
constexpr int kEnd = 27;  // the code after each subject, and the number of letters
constexpr int kChunkRows = 4, kChunks = kRows / kChunkRows;
constexpr int kProfileWords = kEnd * kLanes * kRows;
constexpr unsigned kAllLanes = ~0u;

struct alignas(16) Chunk {
  Word rows[kChunkRows];
};

struct Shared {
  Chunk profile[kEnd * kChunks * kLanes];  // no bank conflicts, whatever letters the lanes have
  unsigned long long item;
};

extern __shared__ Shared shared[];

// A lane's rows, as they stand after a column.
struct Rows {
  Word h[kRows], f[kRows / kWidth] = {};
  Word corner;  // H in the row above
  Word best = 0;

  // Column 0. `top` is H in row 0, on the tapes where that is the row above.
  LSDBS_INLINE Rows(Word edge, Word top) : corner(kGlobal ? N::add(edge, top) : 0) {
    LSDBS_UNROLL
    for (int r = 0; r < kRows; ++r) h[r] = edge;
  }

  // An index would take the rows out of the registers.
  LSDBS_INLINE Word at(int row) const {
    Word found = 0;
    LSDBS_UNROLL
    for (int r = 0; r < kRows; ++r) found = r == row ? h[r] : found;
    return found;
  }

  LSDBS_INLINE Edge advance(const Recurrence<N, kWidth>& recurrence, const Chunk* scores,
                            Edge above) {
    LSDBS_UNROLL
    for (int r = kRows - 1; r > 0; --r) h[r] = h[r - 1];
    h[0] = corner, corner = above.h;
    LSDBS_UNROLL
    for (int c = 0; c < kChunks; ++c) {
      const Chunk chunk = scores[c * kLanes];
      Word* const sums = h + c * kChunkRows;
      LSDBS_UNROLL
      for (int r = 0; r < kChunkRows; ++r) sums[r] = N::add(sums[r], chunk.rows[r]);
    }
    Word e = above.e;
    LSDBS_UNROLL
    for (int r = 0; r < kRows; r += kWidth) recurrence.advance(h + r, e, f[r / kWidth], best);
    return {uint32_t(h[kRows - 1]), uint32_t(e)};
  }
};

LSDBS_INLINE void report(const Launch& launch, const Seat& seat, int entry, const Rows& rows,
                         Word best) {
  LSDBS_UNROLL
  for (int tape = 0; tape < N::tapes; ++tape) {
    const int query = seat.ends[tape];
    if (query < 0) continue;
    int score = N::get(best, tape);
    if (kGlobal && score <= launch.limit) score = N::get(rows.at(seat.last_rows[tape]), tape);
    const int floor = launch.floors[int64_t{query} * launch.class_count + launch.classes[entry]];
    if (score < floor && score <= launch.limit) continue;
    const int64_t slot = atomicAdd(&launch.counters->found, 1ull);
    if (slot < launch.room) launch.found[slot] = {entry, query, score};
  }
}

LSDBS_INLINE void sweep(const Launch& launch, Stream stream, int pass, bool resumes,
                        bool continues) {
  const int lane = threadIdx.x % kLanes;
  const Recurrence<N, kWidth> recurrence(launch.gap_open, kGlobal ? 0 : launch.gap_extend);
  const Seat seat = launch.seats[pass * kLanes + lane];
  const uint32_t inner = lane > 0 ? seat.carried : 0;
  const Word edge = kGlobal ? N::cost(-launch.gap_open) : 0, top = edge & ~seat.carried;
  const bool reads = resumes && lane == 0, writes = continues && lane == kLanes - 1;
  Edge* const boundary = launch.scratch + blockIdx.x * launch.edges_per_block + stream.boundary;

  // The letter and the boundary are read a step ahead, to hide the latency.
  int entry = stream.first_entry;
  const uint8_t* place = launch.codes + launch.starts[entry];
  int letter = *place;
  Edge incoming = reads ? boundary[0] : Edge{}, below{};
  Rows rows(edge, top);

  for (int column = -lane; column < stream.columns + kLanes - 1 - lane; ++column) {
    Edge above{__shfl_up_sync(kAllLanes, below.h, 1), __shfl_up_sync(kAllLanes, below.e, 1)};
    if (unsigned(column) >= unsigned(stream.columns)) continue;
    above = {(above.h & inner) | (incoming.h & seat.carried) | top,
             (above.e & inner) | (incoming.e & seat.carried)};
    if (reads) incoming = boundary[column + 1];
    if (letter != kEnd) {
      const Chunk* scores = shared->profile + letter * kChunks * kLanes + lane;
      letter = *++place;
      below = rows.advance(recurrence, scores, above);
    } else {  // between subjects, the best score so far goes down the lanes in place of the gap
      below = {0, uint32_t(N::max(rows.best, above.e))};
      report(launch, seat, entry, rows, below.e);
      rows = Rows(edge, top);
      place = launch.codes + launch.starts[++entry];
      letter = *place;
    }
    if (writes) boundary[column] = below;
  }
}

// There is a block for each multiprocessor, and it takes items until none is left.
extern "C" __global__ void __launch_bounds__(kMostThreads, 1) scan(const Launch launch) {
  for (;;) {
    if (threadIdx.x == 0) shared->item = atomicAdd(&launch.counters->items, 1ull);
    __syncthreads();
    if (shared->item >= unsigned(launch.item_count)) return;
    const Item item = launch.items[shared->item];
    const Stream stream = launch.streams[item.first_stream + threadIdx.x / kLanes];
    for (int k = 0; k < item.passes; ++k) {
      const int pass = item.first_pass + k;
      const int8_t* scores = launch.profiles + int64_t{pass} * kProfileWords * 2;
      for (int i = threadIdx.x; i < kProfileWords; i += blockDim.x) {
        const Word score = N::load(scores + 2 * i, launch.scale);
        shared->profile[i / kChunkRows].rows[i % kChunkRows] =
            kGlobal ? N::add(score, N::cost(-2 * launch.gap_extend)) : score;
      }
      __syncthreads();
      if (stream.columns > 0) sweep(launch, stream, pass, k > 0, k + 1 < item.passes);
      __syncthreads();
    }
  }
}

}  // namespace lsdbs
