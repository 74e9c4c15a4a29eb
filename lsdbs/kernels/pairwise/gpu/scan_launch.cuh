// What the host gives the scan kernel. kernels.py has the same layouts.
#pragma once

#include <cstdint>

#include "../../gpu/results.cuh"

namespace lsdbs {

// What one lane does in one pass.
struct Seat {
  uint32_t carried;      // has the bits of each tape whose query comes down from the lane above
  int32_t ends[2];       // for each tape, the query whose last rows are here, or -1
  int32_t last_rows[2];  // and which of the lane's rows is its last
  int32_t slot;          // where in its warp's part of a round its subjects are
  int32_t delay;         // the columns by which it follows the first lane of its group
};

// A block's piece of work: a band of queries against the entries from `first` up to `stop`. These
// are dealt to the warps in rounds of `round_size`.
struct Item {
  int32_t first_pass, passes;
  int32_t first, stop, round_size;
  int32_t is_listed;  // whether an entry is a place in Launch::list, or the subject itself
};

struct Candidate {
  int64_t subject;
  int32_t query, score;
};

// The H of a row and the gap that runs down from it, in one column.
struct alignas(8) Edge {
  uint32_t h, e;
};

// Subjects count from the start of a segment of the database.
struct Launch {
  Results<Candidate> results;  // the pairs that reach their floor or pass `limit`
  const uint8_t* codes;        // the subjects, each followed by kEnd
  const uint32_t* starts;      // of each subject in `codes`
  const uint8_t* classes;      // of each subject
  const int32_t* list;
  const int32_t* floors;   // [query][class]
  const int8_t* profiles;  // [pass][letter][chunk][lane][word][2]: see each number type's `load`
  const Seat* seats;       // [pass][lane]
  const Item* items;
  Edge* scratch;  // takes the last row of a pass to the next
  int64_t edges_per_warp, first_subject;
  int32_t item_count, class_count, subjects_per_warp, gap_open, gap_extend, scale, limit;
};

}  // namespace lsdbs
