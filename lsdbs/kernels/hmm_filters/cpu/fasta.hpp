// Reads FASTA by the rules of Easel, which is HMMER's library.
#pragma once

#include <cstdint>
#include <vector>

namespace lsdbs {

struct ParsedFasta {
  // Each sequence is followed by kEnd. After kEnd come the codes of `.` or `_`, and of `~`.
  int64_t code_count = 0;
  std::vector<int64_t> offsets{0};
  std::vector<int64_t> starts;  // of each record's `>`
  int64_t fault = -1;           // the first byte that Easel would refuse, where the reading ended
};

inline constexpr int kSpareCodes = 16;

// `codes` needs room for `size` and kSpareCodes more.
ParsedFasta parse_fasta(const uint8_t* text, int64_t size, uint8_t* codes);

}  // namespace lsdbs
