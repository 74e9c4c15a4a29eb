// What the aligner of reads is given and gives back, on a CPU or a GPU. Only plain data belongs
// here, and __init__.py has the same layouts.
//
// A reference runs down the rows of a matrix, and a read along its columns. Both count from 1.
#pragma once

#include <cstdint>

namespace lsdbs::reads {

inline constexpr int kLetters = 32, kSlots = 16;
inline constexpr uint8_t kPad = 27;      // scores 0 against every letter
inline constexpr int kTallestStrip = 8;  // rows are swept in multiples of this
inline constexpr int kChunk = 256;       // the rows after which the best score is looked for
inline constexpr int kWidthStep = 48;    // a line is padded to a multiple of this

struct Scheme {
  int8_t scores[kLetters][kLetters];     // [the reference's letter][the read's]
  int8_t slot_scores[kLetters][kSlots];  // the same by slot, which takes one shuffle and not two
  int8_t slots[kLetters];                // of the read's letters
  int8_t matches[kLetters][kLetters];    // 1 for the pairs that count as matches
  int32_t slotted;                       // whether the reads have so few letters
  int32_t gap_open, gap_extend, highest;
};

// Aligned pairs of an earlier hit, which a later one may not use: `length` cells from this one on.
struct Ban {
  int32_t row, column, length;
};

struct Pair {
  int32_t read, reference, first_ban, bans;
  // What `find` fills in. Every best alignment that ends first lies below `top` and right of
  // `left`. It ends in the column `right`, and in the chunk whose last row is `bottom`.
  int32_t score, top, bottom, left, right;
};

enum Operation { kPaired, kInserted, kDeleted };  // a run is its length * 16 plus this, as in BAM

struct Hit {
  int32_t read_start, reference_start, reference_end, matches, mismatches, gaps, runs;
};

struct Lane {
  Pair* pair;
  const uint8_t* read;
  int read_length;
  Hit* hit;
  uint32_t* runs;  // room for 2 * columns + 1, which are written last to first
};

// How a traceback fits in its scratch. It keeps `slab_rows` of the matrix at a time, and gets back
// to each slab from checkpoints that lie `radix` times closer at each level.
struct Shape {
  int32_t width, slab_rows, radix, lines;
};

inline constexpr int kSweepLines = 5;  // all that `find` needs

// One reference against a read in each lane.
struct Pass {
  const Scheme* scheme;
  const Ban* bans;
  const uint8_t* reference;
  int top, bottom;  // the rows that any lane needs
  const Lane* lanes;
  int count;
  Shape shape;
  void* scratch;  // `lines` of width + 1 words
  int32_t limit;  // `find` may give up once all lanes score more than this
  const bool* halted;
  int* allowance = nullptr;  // if given, the pass pauses once it has used up this many strips
};

}  // namespace lsdbs::reads
