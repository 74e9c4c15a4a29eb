#include "folding.hpp"

#include <array>
#include <cmath>
#include <string_view>

namespace lsdbs {
namespace {

constexpr std::string_view kAminoAcids = "ACDEFGHIKLMNPQRSTVWY";
constexpr int kAcids = kAminoAcids.size();

struct Pair {
  int a, b;  // codes
};
using Fold = std::array<Pair, kAcids - kSlots>;

// Estimates how much sharing a slot adds to the scores of unrelated subjects.
class Harm {
 public:
  explicit Harm(const Sequences& queries) {
    for (int score = -128; score < 128; ++score) {
      odds_[uint8_t(score)] = std::exp(tuning::kFoldLambda * score);
    }
    counts_.fill(1);
    for (int64_t k = queries.offsets[0]; k < queries.offsets[queries.count]; ++k) {
      ++counts_[queries.codes[k]];
    }
  }

  double of(const ScoreRow& row, Pair pair) const {
    const double gap = odds_[uint8_t(row[pair.a])] - odds_[uint8_t(row[pair.b])];
    return std::max(gap * counts_[pair.b], -gap * counts_[pair.a]);
  }

  int best_fold(const ScoreRow& row, const std::array<Fold, kFolds>& folds) const {
    std::array<double, kFolds> harms{};
    for (int k = 0; k < kFolds; ++k) {
      for (const Pair pair : folds[k]) harms[k] += of(row, pair);
    }
    return std::min_element(harms.begin(), harms.end()) - harms.begin();
  }

  // Greedily, the pairs that harm these rows least.
  Fold fold_for(const std::vector<const ScoreRow*>& rows) const {
    std::vector<std::pair<double, Pair>> pairs;
    for (int a = 0; a < kAcids; ++a) {
      for (int b = 0; b < a; ++b) {
        pairs.push_back({0, {kAminoAcids[a] - 'A', kAminoAcids[b] - 'A'}});
        for (const ScoreRow* row : rows) pairs.back().first += of(*row, pairs.back().second);
      }
    }
    std::sort(pairs.begin(), pairs.end(), [](auto& x, auto& y) { return x.first < y.first; });
    Fold fold;
    uint32_t taken = 0;
    auto next = pairs.begin();
    for (Pair& pair : fold) {
      while (taken & (1u << next->second.a | 1u << next->second.b)) ++next;
      pair = next->second, taken |= 1u << pair.a | 1u << pair.b;
    }
    return fold;
  }

 private:
  std::array<double, 256> odds_;
  std::array<double, kCodes> counts_;
};

// Clusters a sample of the rows, as k-means does.
std::array<Fold, kFolds> choose_folds(const Harm& harm, const ScoreRow* rows, int64_t count) {
  std::array<Fold, kFolds> folds;
  for (int round = 0; round < tuning::kFoldRounds; ++round) {
    std::vector<const ScoreRow*> members[kFolds];
    const int64_t step = 1 + count / (round == 0 ? 2 * kFolds : tuning::kFoldSample);
    for (int64_t i = 0; i < count; i += step) {
      members[round == 0 ? i / step % kFolds : harm.best_fold(rows[i], folds)].push_back(rows + i);
    }
    for (int k = 0; k < kFolds; ++k) folds[k] = harm.fold_for(members[k]);
  }
  return folds;
}

void assign_slots(const Fold& fold, ScoreRow& slots) {
  std::fill_n(slots, kCodes, kNoSlot);
  int8_t next = 0;
  for (const Pair pair : fold) slots[pair.a] = slots[pair.b] = next++;
  for (const char acid : kAminoAcids) {
    if (slots[acid - 'A'] == kNoSlot) slots[acid - 'A'] = next++;
  }
}

}  // namespace

Folding::Folding(const Problem& problem)
    : scoring_(problem.scoring),
      offsets_(problem.queries.offsets),
      rows_(offsets_[problem.queries.count] - offsets_[0]) {
  const ScoreRow* const given = problem.positions(0, 0);
  const Harm harm(problem.queries);
  const auto folds = choose_folds(harm, given, rows_.size());
  for (int k = 0; k < kFolds; ++k) assign_slots(folds[k], scoring_.matrix[k]);

  ScoreRow& unbounded = scoring_.matrix[kFolds];
  std::fill_n(unbounded, kCodes, 0);
  for (size_t i = 0; i < rows_.size(); ++i) {
    ScoreRow& row = rows_[i].bytes;
    std::fill_n(row, kSlots, INT8_MIN);
    row[kSlots] = harm.best_fold(given[i], folds);
    for (int code = 0; code < kEnd; ++code) {
      const int8_t slot = scoring_.matrix[row[kSlots]][code], score = given[i][code];
      if (slot != kNoSlot) {
        row[slot] = std::max(row[slot], score);
      } else if (score > 0) {
        unbounded[code] = INT8_MAX;
      }
    }
  }
}

}  // namespace lsdbs
