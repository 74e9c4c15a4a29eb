// An envelope stands for near-identical sequences of one length: its members.
//
// It is two sequences of that length. The *leader* is its first member. The *variants* have, at
// each position, the one other residue that members have there, or else the leader's.
// A score that takes the better of the two at each position is at least that of any member.
#pragma once

#include <algorithm>
#include <cstdint>

namespace lsdbs {

// Counts the variants that a new member would add. Returns more than `most` if there would be more,
// or if some position would get a third residue.
inline int count_new_variants(const uint8_t* leader, const uint8_t* variants, const uint8_t* member,
                              int length, int most) {
  constexpr int kStep = 64;  // the positions between checks, in a loop that vectorises
  int added = 0;
  for (int start = 0; start < length && added <= most; start += kStep) {
    uint8_t fresh = 0, clashes = 0;
    for (int j = start, stop = std::min(start + kStep, length); j < stop; ++j) {
      const uint8_t is_new = (member[j] != leader[j]) & (member[j] != variants[j]);
      fresh += is_new, clashes |= is_new & (variants[j] != leader[j]);
    }
    if (clashes) return most + 1;
    added += fresh;
  }
  return added;
}

inline void add_variants(const uint8_t* leader, uint8_t* __restrict variants, const uint8_t* member,
                         int length) {
  for (int j = 0; j < length; ++j) {
    const uint8_t known = variants[j], own = member[j];
    variants[j] = own != leader[j] ? own : known;
  }
}

}  // namespace lsdbs
