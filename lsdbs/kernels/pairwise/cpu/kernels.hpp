// The table of the pairwise kernels, as simd/dispatch.hpp describes it.
#pragma once

#include "../../simd/sequences.hpp"
#include "tuning.hpp"

namespace lsdbs {

inline constexpr int kFolds = 27, kSlots = 16;  // see folding.hpp
inline constexpr int8_t kNoSlot = -128;

// With a scale above 1, scores are packed: a pair of letters scores scale * matrix, less 1 if they
// are identical, and the gap costs are multiplied too. Packed and global scores need 16 bits or
// more. recurrence.hpp explains `bonus` and `edge`.
struct Scoring {
  ScoreRow matrix[kCodes];  // for each letter of a query
  int64_t gap_open, gap_extend;
  int scale = 1;
  bool global = false;
  int64_t bonus = 0, edge = 0;
};

// The rows that one query has in a pass.
template <class T>
struct Piece {
  Sequence rows;
  const ScoreRow* positions;  // the rows' own scores, if they have any
  bool resumes, continues;    // whether the query has rows in the pass before, and in the next
  T* best;                    // a vector: each lane's best score so far
  T* last;                    // and for global scores, another: H in each lane's last cell
};

// Some queries against a batch of subjects, one subject per lane.
template <class T>
struct BatchPass {
  const Scoring* scoring;
  const Piece<T>* pieces;
  int piece_count, row_count;
  uint32_t letters;   // bit k is set if code k occurs in a piece
  const T* batch;     // as `transpose` leaves it
  const T* variants;  // null, or likewise a second residue for each place; only for the sieves
  int columns;
  T* rows;      // scratch: two vectors for each row of the pass
  T* boundary;  // two vectors for each column, which take a query from one pass to the next
};

// One query, dealt out to the lanes, against some columns of one subject.
// Layout: lane k holds the rows from k * segments on. A column of the matrix is `segments` vectors
// of H and one of the gaps that enter each lane from above, which H does not include yet.
template <class T>
struct PairPass {
  const Scoring* scoring;
  const T* profile;  // [subject's letter][segment][lane]
  int segments;
  Sequence columns;
  T* h;             // the column before the first
  int64_t corner;   // H in the row above it
  bool keep;        // whether each column is stored after the one before, or over it
  T* f;             // `segments` vectors: the gaps that run along the subject
  int64_t stop_at;  // the pass ends with the first column that reaches this score
};

struct PairOutcome {
  int columns;
  int64_t best;
};

template <class T>
struct Kernels {
  int lanes;
  void (*transpose)(const Sequence* subjects, int count, int columns, T* batch);
  // Indexed by whether the queries have position-specific scores. Only bytes have sieves, and the
  // widest are null if there are too few registers for them.
  void (*sweep_batch[2][kStageCount])(const BatchPass<T>&);
  PairOutcome (*sweep_pair)(const PairPass<T>&);
};

struct PairwiseKernels : Kernels<int8_t>, Kernels<int16_t>, Kernels<int32_t>, Kernels<int64_t> {
  static const PairwiseKernels avx512, avx2, sse41, neon, plain;
};

}  // namespace lsdbs
