// Reads FASTA that needs no tidying, as that of the large databases does not.
//
// A clean record has a header of printable ASCII with no blank at either end, and then lines of
// nothing but letters and `*`. formats/fasta.py reads all else, and defines what this must give.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace lsdbs {

struct CleanFasta {
  std::vector<uint8_t> headers, codes;  // each header ends with a newline, each sequence with kEnd
  std::vector<int64_t> header_offsets{0}, offsets{0};
  std::vector<int64_t> stops;     // the records that ended with a `*`, which is dropped
  std::vector<int64_t> suspects;  // the records that may look like DNA
};

// Takes whole records, and returns nothing unless all are clean, and none is too long.
std::optional<CleanFasta> read_clean_fasta(std::string_view text, int64_t longest);

}  // namespace lsdbs
