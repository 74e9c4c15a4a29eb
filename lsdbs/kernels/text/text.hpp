// Text for millions of rows, which Python would take longer to write than the kernels to compute.
#pragma once

#include <cstdint>
#include <vector>

namespace lsdbs {

using Text = std::vector<uint8_t>;

// Row k has the bytes from starts[k] up to stops[k]. Without `stops`, starts[k] is a number, in
// units of 10^-decimals, or if `decimals` is negative the bits of a double, to so many significant
// digits. Without `starts`, all rows have the same `size` bytes.
struct Column {
  const uint8_t* bytes;
  int64_t size;
  const int64_t *starts, *stops;
  int decimals;
};

Text join_columns(const std::vector<Column>& columns, int64_t rows);

// The runs of alignment k are those from starts[k] up to stops[k].
struct Runs {
  const uint32_t* runs;
  const int64_t *starts, *stops;
  int64_t count;
};

// These lay a text for each alignment end to end, and say where each ends.

Text cigars(Runs alignments, int64_t* ends);

// One row of each alignment: the letters from firsts[k] on, and a '-' for each `lacking` operation.
Text spelled(Runs alignments, const uint8_t* letters, const int64_t* firsts, int lacking,
             int64_t* ends);

// SAM's MD and NM, from two such rows in capitals. As in samtools, N differs even from itself.
Text differences(const uint8_t* read_rows, const uint8_t* reference_rows, const int64_t* row_ends,
                 int64_t count, int64_t* ends, int64_t* distances);

}  // namespace lsdbs
