// How the CPU kernels see sequences. database/sequences.py has the same layout.
#pragma once

#include <cstdint>

namespace lsdbs {

inline constexpr int kCodes = 32;        // a matrix row is two 16-byte shuffle tables
inline constexpr uint8_t kEnd = 27;      // ends each stored sequence and pads; it scores 0
inline constexpr int kMostLanes = 64;    // also the alignment of every buffer, in bytes
inline constexpr int kTileColumns = 48;  // batches are padded to this, a multiple of every strip

using ScoreRow = int8_t[kCodes];  // of a row of the query, for each letter of a subject

struct Sequence {
  const uint8_t* codes;
  int length;

  bool operator==(const Sequence& other) const {
    return length == other.length && __builtin_memcmp(codes, other.codes, length) == 0;
  }
  bool operator!=(const Sequence& other) const { return !(*this == other); }
};

// Says how a subject is related to the one before it. A copy is in that one's group too.
enum Kinship : uint8_t { kStranger, kRelative, kCopy };

// Sequences end to end, each followed by kEnd. `offsets` has one entry more than there are of them.
struct Sequences {
  const uint8_t* codes;
  const int64_t* offsets;
  int64_t count;

  Sequence operator[](int64_t i) const {
    return {codes + offsets[i], static_cast<int>(offsets[i + 1] - offsets[i] - 1)};
  }
};

}  // namespace lsdbs
