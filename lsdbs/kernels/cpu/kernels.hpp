// What the portable code and the kernels of one instruction set say to each other.
//
// Only plain data belongs here. The linker keeps one copy of an inline function, and if that copy
// was compiled for AVX2, an older processor faults on it.
#pragma once

#include <cstdint>

#include "../pair_hmm.hpp"
#include "../read_pairs.hpp"
#include "../snp_pairs.hpp"

namespace lsdbs {

inline constexpr int kCodes = 32;        // a matrix row is two 16-byte shuffle tables
inline constexpr uint8_t kEnd = 27;      // ends each stored sequence and pads; it scores 0
inline constexpr int kMostLanes = 64;    // also the alignment of every buffer, in bytes
inline constexpr int kTileColumns = 48;  // batches are padded to this, a multiple of every strip
inline constexpr int kWidths[] = {1, 2, 4};  // of the recurrence's block: exact, then the sieves
inline constexpr int kLevels = 3;            // a level is an index into kWidths

inline constexpr int kFolds = 27, kSlots = 16;  // see folding.hpp
inline constexpr int8_t kNoSlot = -128;

using ScoreRow = int8_t[kCodes];  // of a row of the query, for each letter of a subject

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

struct Sequence {
  const uint8_t* codes;
  int length;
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
  uint32_t letters;  // bit k is set if code k occurs in a piece
  const T* batch;    // as `transpose` leaves it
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
  // By whether the queries have their own scores for each position. Only bytes have sieves.
  void (*sweep_batch[2][kLevels])(const BatchPass<T>&);
  PairOutcome (*sweep_pair)(const PairPass<T>&);
};

// One sequence down the rows, against a sequence in each lane. Arrays of vectors are given as
// floats.
struct PosteriorPass {
  const hmm::Model* model;
  hmm::Letters rows;
  const hmm::Letters* columns;  // for each lane
  hmm::Shape shape;
  float* scratch;
  hmm::Match** ends;  // for each lane, where its next match goes
};

struct PosteriorKernel {
  int lanes;
  void (*run)(const PosteriorPass&);
};

struct ReadKernel {
  int lanes, word_bytes;
  int64_t highest;  // of the scores that a lane holds
  void (*find)(const reads::Pass&);
  void (*trace)(const reads::Pass&);
};

struct InstructionSet : Kernels<int8_t>, Kernels<int16_t>, Kernels<int32_t>, Kernels<int64_t> {
  PosteriorKernel posteriors, lone_posteriors;
  ReadKernel reads[3], lone_read;  // narrowest first
  void (*test_snp_tiles)(const snps::Request&, void* scratch, const bool* halted);
  const char* name;
};

}  // namespace lsdbs
