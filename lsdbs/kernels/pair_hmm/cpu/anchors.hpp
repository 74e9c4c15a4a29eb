// Finds anchors: stretches of two nucleotide sequences that are surely aligned, without gaps.
//
// A seed is a word that occurs once in each sequence, and stands for the match of its middle base.
// So no two seeds share a row or a column, and the pair HMM decides about half a word of exactly
// matching bases beside each anchor.
#pragma once

#include <cstddef>
#include <vector>

#include "../../simd/sequences.hpp"

namespace lsdbs {

struct Anchor {
  int32_t row, column, length;
};

// Holds the words of the sequence in the rows, which must outlive it.
class SeedIndex {
 public:
  explicit SeedIndex(Sequence rows);

  // Returns anchors of two bases or more, which rise in both sequences and reach no end of either.
  std::vector<Anchor> anchors(Sequence columns) const;

 private:
  struct Slot {
    uint32_t word;
    int32_t middle;  // or kVacant, or kRepeated
  };

  size_t slot_of(uint32_t word) const;
  std::vector<Anchor> runs_of_seeds(Sequence columns) const;

  const Sequence rows_;
  int word_length_ = 12, slot_bits_ = 4;
  std::vector<Slot> slots_;
};

}  // namespace lsdbs
