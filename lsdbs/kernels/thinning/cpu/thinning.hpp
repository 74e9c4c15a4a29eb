// Chooses a varied set among the rows of an alignment to a query.
#pragma once

#include <cstdint>

namespace lsdbs {

// The first row is the query, and the others are in order of merit. A gap is `-`.
struct QueryRows {
  const uint8_t* letters;  // [row][position]
  int64_t count;
  int width;
};

// Marks the rows to keep. docs/algorithms.md has the rules.
void thin(QueryRows rows, double max_identity, int diversity, bool* kept, const bool* halted);

}  // namespace lsdbs
