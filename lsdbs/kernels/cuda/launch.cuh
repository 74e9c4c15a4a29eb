// What the host gives the scan kernel. gpu/structs.py has the same layouts.
#pragma once

#include <cstdint>

namespace lsdbs {

// What one lane does in one pass.
struct Seat {
  uint32_t carried;      // has the bits of each tape whose query comes down from the lane above
  int32_t ends[2];       // for each tape, the query whose last rows are here, or -1
  int32_t last_rows[2];  // and which of the lane's rows is its last
};

// Subjects that one warp sweeps, end to end.
struct Stream {
  int64_t boundary;  // where its edges start, in the block's scratch
  int32_t first_entry, columns;
};

// A block's piece of work: a band of queries against a stream for each warp.
struct Item {
  int32_t first_pass, passes, first_stream;
};

struct Found {
  int32_t entry, query, score;
};

struct Counters {
  unsigned long long items, found;
};

// The H of a row and the gap that runs down from it, in one column.
struct Edge {
  uint32_t h, e;
};

struct Launch {
  const uint8_t* codes;    // the subjects, each followed by kEnd
  const uint32_t* starts;  // an entry for each subject to scan, and a spare
  const uint8_t* classes;  // of each entry
  const int32_t* floors;   // [query][class]
  const int8_t* profiles;  // [pass][letter][chunk][lane][row][2]: see each number type's `load`
  const Seat* seats;       // [pass][lane]
  const Stream* streams;
  const Item* items;
  Edge* scratch;  // takes the last row of a pass to the next
  Counters* counters;
  Found* found;  // the pairs that reach their floor or pass `limit`, as many as there is room for
  int64_t edges_per_block, room;
  int32_t item_count, class_count, gap_open, gap_extend, scale, limit;
};

}  // namespace lsdbs
