// How a kernel hands back results whose number is not known beforehand. structs.py has the
// same layouts.
#pragma once

#include <cstdint>

#include "../inline.hpp"

namespace lsdbs {

// The host sets these to 0 before a kernel's first launch on a piece of work.
struct Counters {
  unsigned long long results;
  unsigned long long items;   // that the blocks have taken
  unsigned long long pauses;  // of threads that need another launch to finish
};

template <class T>
struct Results {
  // Returns the place of the first of `count` new results. If they do not fit, they are only
  // counted, and the host repeats the work with more room.
  LSDBS_INLINE int64_t claim(int64_t count) const {
    return atomicAdd(&counters->results, static_cast<unsigned long long>(count));
  }

  LSDBS_INLINE void put(int64_t place, T result) const {
    if (place < room) values[place] = result;
  }

  Counters* counters;
  T* values;
  int64_t room;
};

}  // namespace lsdbs
