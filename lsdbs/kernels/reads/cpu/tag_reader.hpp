// Counts the errors in a primer, and in each tag that may stand before it, at one site of a read.
//
// An error is an edit. A tag's errors are those of tag and primer together, less the primer's own,
// so it does not matter which of the two an error at their joint is put down to.
#pragma once

#include <algorithm>
#include <vector>

#include "../../simd/sequences.hpp"

namespace lsdbs {

class TagReader {
 public:
  static constexpr uint8_t kTooMany = 255;

  // `fits` is [a primer's or tag's letter][a read's].
  TagReader(const bool* fits, Sequences tags, int tag_errors)
      : fits_(fits), tags_(tags), tag_errors_(tag_errors) {}

  struct Site {
    int32_t errors;  // of the primer, or kTooMany
    int32_t end;     // its last letter in the read, from 1
  };

  // Finds a primer near `end` with at most `allowed` errors, and fills in each tag's errors.
  Site read(Sequence read, Sequence primer, int allowed, int end, uint8_t* tag_errors);

 private:
  // A row of edit distances, against the read from right to left. Cell c has its letters from
  // first + c on. Only the cells within some limit are kept.
  struct Row {
    int first;
    std::vector<int32_t> cells;
  };

  // Puts a pattern before what `row` has matched. Returns the best cell, or more than `limit`.
  int32_t prepend(Row& row, Sequence pattern, Sequence read, int32_t limit) const;

  const bool* fits_;
  const Sequences tags_;
  const int tag_errors_;
  Row primer_, tag_;
};

}  // namespace lsdbs
