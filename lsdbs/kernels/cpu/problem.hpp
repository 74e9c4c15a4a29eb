// The inputs that scans and tracebacks share.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <stdexcept>

#include "kernels.hpp"
#include "tuning.hpp"

namespace lsdbs {

// Sequences end to end, each followed by kEnd. `offsets` has one entry more than there are of them.
struct Sequences {
  const uint8_t* codes;
  const int64_t* offsets;
  int64_t count;

  Sequence operator[](int64_t i) const {
    return {codes + offsets[i], static_cast<int>(offsets[i + 1] - offsets[i] - 1)};
  }
};

// Called between passes, since one long pair can take hours. Another thread sets the flag.
inline void stop_if_halted(const bool* halted) {
  if (__atomic_load_n(halted, __ATOMIC_RELAXED)) throw std::runtime_error("halted");
}

class Problem {
 public:
  Problem(const InstructionSet& isa, const Scoring& scoring, Sequences queries, Sequences subjects,
          const bool* halted)
      : scoring(scoring), queries(queries), subjects(subjects), isa_(isa), halted_(halted) {
    for (const auto& row : scoring.matrix) {
      lowest_ = std::min<int>(lowest_, *std::min_element(row, row + kCodes));
      highest_ = std::max<int>(highest_, *std::max_element(row, row + kCodes));
    }
  }

  template <class T>
  const Kernels<T>& kernels() const {
    return isa_;
  }

  // The highest result that is sure in lanes of type T. Above it, a sum may have wrapped.
  template <class T>
  int64_t limit() const {
    return std::numeric_limits<T>::max() - std::max<int64_t>(highest_, 1) * scoring.scale;
  }

  // Whether lanes of type T hold every gap state at this level, and a useful range of scores.
  template <class T>
  bool fits(int level = 0) const {
    const int64_t gaps = scoring.gap_open + std::max(kWidths[level], 2) * scoring.gap_extend;
    return int64_t{lowest_} * scoring.scale - gaps > std::numeric_limits<T>::min() &&
           limit<T>() / scoring.scale >= tuning::kLeastUsefulLimit;
  }

  void stop_if_halted() const { lsdbs::stop_if_halted(halted_); }

  const Scoring scoring;
  const Sequences queries, subjects;

 private:
  const InstructionSet& isa_;
  const bool* halted_;
  int lowest_ = 0, highest_ = 0;
};

}  // namespace lsdbs
