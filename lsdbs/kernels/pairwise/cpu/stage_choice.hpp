// Chooses a query's first pass, from what each stage has gained or lost so far.
#pragma once

#include <algorithm>
#include <array>

#include "tuning.hpp"

namespace lsdbs {

inline constexpr int kNoBytes = -1;  // the stage before the exact one: straight to 16 bits

// Each stage has an account of the time that it saved over the one before, and the highest that is
// not in debt is used. Debts are forgiven, so a stage that lost is tried again: soon at first,
// since a scan starts on the longest subjects, which pass most, and then for kRetryShare of the
// time.
class StageChoice {
 public:
  StageChoice() { patience_.fill(1); }

  int best_up_to(int stage) const {
    while (stage > kNoBytes && savings_[stage] < 0) --stage;
    return stage;
  }

  // `residues` were scanned at `stage`, and `passed` of them have to be scored again.
  void record(int stage, double residues, double passed) {
    using namespace tuning;
    if (stage > kNoBytes) {
      const double saved = kStages[stage].saving * residues - kStages[stage].passing_cost * passed;
      savings_[stage] = std::min(savings_[stage] + saved, kMostSavings);
      if (savings_[stage] < 0) patience_[stage] *= kPatienceLeft;
    }
    if (++stage < kStageCount)
      savings_[stage] += std::max(patience_[stage], kRetryShare) * residues;
  }

 private:
  std::array<double, kStageCount> savings_{}, patience_;
};

}  // namespace lsdbs
