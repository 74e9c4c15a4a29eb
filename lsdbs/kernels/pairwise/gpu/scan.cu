// Queries against a stream of subjects. Compiled for one LSDBS_NUMBER, LSDBS_ROWS, LSDBS_WIDTH,
// LSDBS_SUBJECTS and LSDBS_GLOBAL.
//
// Layout:   each lane keeps kRows rows of the matrix in registers, and works one column behind the
//           lane above it. Queries lie end to end down the lanes, and on through further passes.
//           Queries that need half a warp or less are repeated in groups, each with subjects of its
//           own. Subjects lie end to end too, so the wavefront does not drain between them.
// Tapes:    the halves of a register hold two queries against one subject or, if kSubjects is 2,
//           one query against two. The shorter of those goes on with kEnd, which scores 0.
// Overflow: a score above Launch::limit is reported, to be redone wider.
#include "../../gpu/numbers.cuh"
#include "../../recurrence.hpp"
#include "scan_launch.cuh"

namespace lsdbs {

using N = LSDBS_NUMBER;
using Word = N::Word;

constexpr int kRows = LSDBS_ROWS, kWidth = LSDBS_WIDTH, kSubjects = LSDBS_SUBJECTS;
constexpr bool kGlobal = LSDBS_GLOBAL;
static_assert(kSubjects == 1 || (N::tapes == 2 && !kGlobal));

constexpr int kLanes = 32, kMostThreads = 512;
constexpr int kEnd = 27;  // the code after each subject
constexpr int kLetters = kEnd + (kSubjects == 2);
constexpr unsigned kAllLanes = ~0u;

// A word of the profile has a score for each tape or, with two subjects, those of two rows.
constexpr int kChunkWords = 4, kChunkRows = kChunkWords * kSubjects;
constexpr int kChunks = (kRows + kChunkRows - 1) / kChunkRows;
constexpr int kProfileWords = kLetters * kChunks * kLanes * kChunkWords;

using Step = Recurrence<N, kWidth>;

struct alignas(16) Chunk {
  Word words[kChunkWords];
};

struct Shared {
  Chunk profile[kLetters * kChunks * kLanes];  // no bank conflicts, whatever letters the lanes have
  Item item;
  Step step;  // made from the arguments, its costs would be worked out anew for each column
};

extern __shared__ Shared shared[];

LSDBS_INLINE int subject_of(const Launch& launch, int entry) {
  return shared->item.is_listed ? launch.list[entry] : entry;
}

// A lane's place in its subjects. Each letter is read a step ahead, to hide the latency.
struct Column {
  uint32_t places[kSubjects] = {};
  int letters[kSubjects];

  LSDBS_INLINE Column() { letters[0] = letters[kSubjects - 1] = kEnd; }

  LSDBS_INLINE bool is_end() const { return letters[0] == kEnd && letters[kSubjects - 1] == kEnd; }

  // The last entry of an item may have to go on both tapes.
  LSDBS_INLINE void begin(const Launch& launch, int entry, int stop) {
    LSDBS_UNROLL
    for (int s = 0; s < kSubjects; ++s) {
      places[s] = launch.starts[subject_of(launch, entry + s < stop ? entry + s : entry)];
      letters[s] = launch.codes[places[s]];
    }
  }

  LSDBS_INLINE void advance(const Launch& launch) {
    LSDBS_UNROLL
    for (int s = 0; s < kSubjects; ++s) {
      places[s] += kSubjects == 1 || letters[s] != kEnd;
      letters[s] = launch.codes[places[s]];
    }
  }
};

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

  // `first` and `last` are the lane's scores for the letter of each subject.
  LSDBS_INLINE Edge advance(const Step& step, const Chunk* first, const Chunk* last, Edge above) {
    LSDBS_UNROLL
    for (int r = kRows - 1; r > 0; --r) h[r] = h[r - 1];
    h[0] = corner, corner = above.h;
    LSDBS_UNROLL
    for (int c = 0; c < kChunks; ++c) {
      const Chunk a = first[c * kLanes], b = last[c * kLanes];
      Word* const sums = h + c * kChunkRows;
      LSDBS_UNROLL
      for (int r = 0; r < kChunkRows; ++r) {
        if (c * kChunkRows + r >= kRows) continue;
        const int w = r / kSubjects, halves = r % 2 ? 0x7632 : 0x5410;
        const Word score =
            kSubjects == 1 ? a.words[w] : __byte_perm(a.words[w], b.words[w], halves);
        sums[r] = N::add(sums[r], score);
      }
    }
    Word e = above.e;
    LSDBS_UNROLL
    for (int r = 0; r < kRows; r += kWidth) step.advance(h + r, e, f[r / kWidth], best);
    return {uint32_t(h[kRows - 1]), uint32_t(e)};
  }
};

LSDBS_INLINE void report(const Launch& launch, const Seat& seat, int first_entry, const Rows& rows,
                         Word best) {
  LSDBS_UNROLL
  for (int tape = 0; tape < N::tapes; ++tape) {
    const int query = seat.ends[tape], entry = first_entry + tape % kSubjects;
    if (query < 0 || entry >= shared->item.stop) continue;
    int score = N::get(best, tape);
    if (kGlobal && score <= launch.limit) score = N::get(rows.at(seat.last_rows[tape]), tape);
    const int subject = subject_of(launch, entry);
    const int floor = launch.floors[int64_t{query} * launch.class_count + launch.classes[subject]];
    if (score < floor && score <= launch.limit) continue;
    launch.results.put(launch.results.claim(1), {launch.first_subject + subject, query, score});
  }
}

// Takes a warp through its subjects of the block's item, in one pass.
LSDBS_INLINE void sweep(const Launch& launch, int pass, bool resumes, bool continues) {
  const int lane = threadIdx.x % kLanes, warp = threadIdx.x / kLanes;
  const Item& item = shared->item;
  if (warp * launch.subjects_per_warp >= item.round_size) return;
  const Step step = shared->step;
  const Seat seat = launch.seats[pass * kLanes + lane];
  const uint32_t inner = lane > 0 ? seat.carried : 0;
  const Word edge = kGlobal ? N::cost(-launch.gap_open) : 0, top = edge & ~seat.carried;

  // The last lane writes a column's edge kLanes steps after the first has read it, a step ahead.
  const bool reads = resumes && lane == 0, writes = continues && lane == kLanes - 1;
  Edge* boundary =
      launch.scratch + (blockIdx.x * (blockDim.x / kLanes) + warp) * launch.edges_per_warp;

  // A lane waits for its turn by going through entries before the first, as if they were empty.
  const int stop = item.stop;
  int entry = item.first + warp * launch.subjects_per_warp + seat.slot;
  entry -= (seat.delay + 1) * item.round_size;
  Column column;
  Rows rows(edge, top);
  Edge incoming{}, below{};

  for (; __any_sync(kAllLanes, entry < stop); ++boundary) {
    Edge above{__shfl_up_sync(kAllLanes, below.h, 1), __shfl_up_sync(kAllLanes, below.e, 1)};
    above = {(above.h & inner) | (incoming.h & seat.carried) | top,
             (above.e & inner) | (incoming.e & seat.carried)};
    if (reads) incoming = boundary[kLanes];
    if (!column.is_end()) {
      const Chunk* first = shared->profile + column.letters[0] * kChunks * kLanes + lane;
      const Chunk* last = shared->profile + column.letters[kSubjects - 1] * kChunks * kLanes + lane;
      column.advance(launch);
      below = rows.advance(step, first, last, above);
    } else if (entry < stop) {
      // Between subjects, the best score so far goes down the lanes in place of the gap.
      below = {0, uint32_t(N::max(rows.best, above.e))};
      if (entry >= item.first) report(launch, seat, entry, rows, below.e);
      rows = Rows(edge, top);
      entry += item.round_size;
      if (entry >= item.first && entry < stop) column.begin(launch, entry, stop);
    }
    if (writes) *boundary = below;
  }
}

LSDBS_INLINE void load_profile(const Launch& launch, int pass) {
  const int8_t* scores = launch.profiles + int64_t{pass} * kProfileWords * 2;
  for (int i = threadIdx.x; i < kProfileWords; i += blockDim.x) {
    const Word score = N::load(scores + 2 * i, launch.scale);
    shared->profile[i / kChunkWords].words[i % kChunkWords] =
        kGlobal ? N::add(score, N::cost(-2 * launch.gap_extend)) : score;
  }
}

// There is a block for each multiprocessor, and it takes items until none is left.
extern "C" __global__ void __launch_bounds__(kMostThreads, 1) scan(const Launch launch) {
  for (int loaded = -1;;) {
    if (threadIdx.x == 0) {
      const int64_t next = atomicAdd(&launch.results.counters->items, 1ull);
      shared->item = next < launch.item_count ? launch.items[next] : Item{};
      shared->step = Step(launch.gap_open, kGlobal ? 0 : launch.gap_extend);
    }
    __syncthreads();
    const int first_pass = shared->item.first_pass, stop = first_pass + shared->item.passes;
    if (first_pass == stop) return;
    for (int pass = first_pass; pass < stop; ++pass) {
      if (pass != loaded) load_profile(launch, loaded = pass);
      __syncthreads();
      sweep(launch, pass, pass > first_pass, pass + 1 < stop);
      __syncthreads();
    }
  }
}

}  // namespace lsdbs
