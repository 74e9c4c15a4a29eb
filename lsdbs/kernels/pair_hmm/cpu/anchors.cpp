#include "anchors.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

namespace lsdbs {
namespace {

constexpr int32_t kVacant = -1, kRepeated = -2;
constexpr int kLongestWord = 16;
constexpr int kRarity = 256;  // by chance, at most one word in this many is in the index

// Runs are neighbours if they lie this close, along and across the diagonal. Neighbours are trusted
// together if they are as unlikely by chance as one run of kTrustedSeeds. Since a neighbour has few
// places to be, each is worth kNeighbourSeeds beside its own.
constexpr int kNeighbourDistance = 1000, kNeighbourShift = 32;
constexpr int kTrustedSeeds = 12, kNeighbourSeeds = 3;

// Runs on one diagonal become one, unless a part of the stretch between them loses over kMostDrop,
// at 1 for a match and kMismatch for a mismatch. A pair of gaps could not gain more than it costs.
constexpr int kMismatch = -2, kMostDrop = 9;

// Each code's two bits, or -1 if it is not A, C, G or T.
constexpr auto kBases = [] {
  std::array<int8_t, kCodes> bases{};
  for (auto& base : bases) base = -1;
  for (int k = 0; k < 4; ++k) bases["ACGT"[k] - 'A'] = k;
  return bases;
}();

template <class Visit>
void for_each_word(Sequence sequence, int length, Visit visit) {
  const uint32_t mask = (uint64_t{1} << 2 * length) - 1;
  uint32_t word = 0;
  for (int i = 0, known = 0; i < sequence.length; ++i) {
    const int base = kBases[sequence.codes[i]];
    word = (word << 2 | (base & 3)) & mask;
    known = base < 0 ? 0 : known + 1;
    if (known >= length) visit(word, i - length / 2);
  }
}

// Returns, of runs that rise in their columns, those with the most seeds that also rise in rows.
std::vector<Anchor> heaviest_chain(const std::vector<Anchor>& runs, int rows) {
  struct Chain {
    int32_t seeds = 0, last = -1;
  };
  std::vector<Chain> tree(rows + 1);  // Fenwick's, of the best chain that ends above each row
  const auto best_above = [&](int row) {
    Chain best;
    for (; row > 0; row &= row - 1) best = tree[row].seeds > best.seeds ? tree[row] : best;
    return best;
  };
  std::vector<int32_t> before;
  for (const Anchor& run : runs) {
    const Chain earlier = best_above(run.row);
    const Chain own{earlier.seeds + run.length, int32_t(before.size())};
    before.push_back(earlier.last);
    for (int row = run.row + run.length; row <= rows; row += row & -row) {
      if (own.seeds > tree[row].seeds) tree[row] = own;
    }
  }
  std::vector<Anchor> chain;
  for (int k = best_above(rows).last; k >= 0; k = before[k]) chain.push_back(runs[k]);
  std::reverse(chain.begin(), chain.end());
  return chain;
}

int shift(const Anchor& a, const Anchor& b) { return (b.row - a.row) - (b.column - a.column); }

std::vector<Anchor> trusted(const std::vector<Anchor>& chain) {
  const auto are_apart = [](const Anchor& a, const Anchor& b) {
    return b.row - a.row - a.length > kNeighbourDistance || std::abs(shift(a, b)) > kNeighbourShift;
  };
  std::vector<Anchor> kept;
  for (auto first = chain.begin(), stop = first; first < chain.end(); first = stop) {
    stop = std::adjacent_find(first, chain.end(), are_apart);
    stop += stop < chain.end();
    int seeds = -kNeighbourSeeds;
    for (auto run = first; run < stop; ++run) seeds += run->length + kNeighbourSeeds;
    if (seeds >= kTrustedSeeds) kept.insert(kept.end(), first, stop);
  }
  return kept;
}

bool need_no_gaps(const uint8_t* a, const uint8_t* b, int length) {
  for (int i = 0, drop = 0; i < length; ++i) {
    if (kBases[a[i]] < 0 || kBases[b[i]] < 0) continue;
    drop = std::max(drop - (a[i] == b[i] ? 1 : kMismatch), 0);
    if (drop > kMostDrop) return false;
  }
  return true;
}

}  // namespace

SeedIndex::SeedIndex(Sequence rows) : rows_(rows) {
  while (word_length_ < kLongestWord && (int64_t{1} << 2 * word_length_) / kRarity < rows.length) {
    ++word_length_;
  }
  while ((int64_t{1} << slot_bits_) < int64_t{3} * rows.length) ++slot_bits_;
  slots_.assign(size_t{1} << slot_bits_, {0, kVacant});
  for_each_word(rows, word_length_, [&](uint32_t word, int32_t middle) {
    Slot& slot = slots_[slot_of(word)];
    slot = {word, slot.middle == kVacant ? middle : kRepeated};
  });
}

size_t SeedIndex::slot_of(uint32_t word) const {
  size_t k = word * 0x9e3779b97f4a7c15 >> (64 - slot_bits_);  // Fibonacci hashing
  while (slots_[k].middle != kVacant && slots_[k].word != word) k = (k + 1) & (slots_.size() - 1);
  return k;
}

std::vector<Anchor> SeedIndex::runs_of_seeds(Sequence columns) const {
  std::vector<int32_t> row_of(columns.length, kVacant), uses(rows_.length);
  for_each_word(columns, word_length_, [&](uint32_t word, int32_t column) {
    const int32_t row = row_of[column] = slots_[slot_of(word)].middle;
    if (row >= 0) ++uses[row];
  });
  std::vector<Anchor> runs;
  for (int32_t column = 0; column < columns.length; ++column) {
    const Anchor seed{row_of[column], column, 1};
    if (seed.row < 0 || uses[seed.row] > 1) continue;
    Anchor* const last = runs.empty() ? nullptr : &runs.back();
    if (last && last->column + last->length == column && shift(*last, seed) == 0) {
      ++last->length;
    } else {
      runs.push_back(seed);
    }
  }
  return runs;
}

std::vector<Anchor> SeedIndex::anchors(Sequence columns) const {
  std::vector<Anchor> anchors;
  for (const Anchor& run : trusted(heaviest_chain(runs_of_seeds(columns), rows_.length))) {
    Anchor* const last = anchors.empty() ? nullptr : &anchors.back();
    const int between = last ? run.row - last->row - last->length : 0;
    if (last && shift(*last, run) == 0 &&
        need_no_gaps(rows_.codes + run.row - between, columns.codes + run.column - between,
                     between)) {
      last->length += between + run.length;
    } else {
      anchors.push_back(run);
    }
  }
  const auto is_single = [](const Anchor& anchor) { return anchor.length < 2; };
  anchors.erase(std::remove_if(anchors.begin(), anchors.end(), is_single), anchors.end());
  return anchors;
}

}  // namespace lsdbs
