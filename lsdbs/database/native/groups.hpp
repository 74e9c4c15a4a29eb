// Finds the groups of sequences that can share an envelope, in linear time.
//
// Each sequence in turn joins the group to which it adds the fewest variants, or starts one. It
// tries only groups with a member that has the same word in one of a few fixed windows.
#pragma once

#include <vector>

#include "../../kernels/simd/sequences.hpp"

namespace lsdbs {

struct Grouping {
  // The sequences, group by group. Identical ones are neighbours. Of one length, the groups with
  // variants come first.
  std::vector<int64_t> order;
  std::vector<uint8_t> kinship;  // of each in that order
};

// Groups the listed sequences. Those of one length must stand together in the list.
Grouping find_groups(const Sequences& sequences, const int64_t* listed, int64_t count);

}  // namespace lsdbs
