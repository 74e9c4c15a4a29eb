#include "thinning.hpp"

#include <algorithm>
#include <vector>

#include "../../simd/dispatch.hpp"

namespace lsdbs {
namespace {

constexpr uint8_t kGap = '-';
constexpr int kBands = 5;  // of identity to the query
constexpr double kFirstLevel = 20, kLevelStep = 5;

struct Row {
  const uint8_t* letters;
  int start, stop, residues;
  int nearest = 0;      // the most residues that it shares with a kept row...
  size_t compared = 0;  // ...among so many of those
};

Row describe(const uint8_t* letters, int width) {
  int start = 0, stop = width;
  while (start < stop && letters[start] == kGap) ++start;
  while (start < stop && letters[stop - 1] == kGap) --stop;
  return {letters, start, stop, int(width - std::count(letters, letters + width, kGap))};
}

// The counts are bytes, so that the compiler uses whole vectors.
int identities(const uint8_t* a, const uint8_t* b, int start, int stop) {
  constexpr int kStretch = 240;
  int total = 0;
  for (; start < stop; start += kStretch) {
    uint8_t count = 0;
    for (int k = start, end = std::min(start + kStretch, stop); k < end; ++k) {
      count += (a[k] == b[k]) & (a[k] != kGap);
    }
    total += count;
  }
  return total;
}

// Levels only rise, so a row goes on from where its last comparisons stopped.
bool is_distinct(Row& row, const std::vector<const Row*>& kept, double level) {
  const int most = level * row.residues / 100;
  while (row.nearest <= most && row.compared < kept.size()) {
    const Row& other = *kept[row.compared++];
    const int start = std::max(row.start, other.start), stop = std::min(row.stop, other.stop);
    if (stop - start > most) {
      row.nearest = std::max(row.nearest, identities(row.letters, other.letters, start, stop));
    }
  }
  return row.nearest <= most;
}

bool covers_a_shallow_position(const Row& row, const int* depths, int diversity) {
  for (int k = row.start; k < row.stop; ++k) {
    if (depths[k] < diversity && row.letters[k] != kGap) return true;
  }
  return false;
}

}  // namespace

void thin(QueryRows given, double max_identity, int diversity, bool* is_kept, const bool* halted) {
  const auto [letters, count, width] = given;
  std::vector<Row> rows;
  std::vector<int> bands;
  for (int64_t k = 0; k < count; ++k) {
    const Row& row = rows.emplace_back(describe(letters + k * width, width));
    const int64_t shared = identities(row.letters, letters, row.start, row.stop);
    bands.push_back(std::min<int>(kBands * shared / std::max(row.residues, 1), kBands - 1));
    is_kept[k] = k == 0;
  }
  std::vector<const Row*> kept{rows.data()};
  std::vector<int> depths(size_t{kBands} * width);
  for (double level = diversity ? kFirstLevel : max_identity;; level += kLevelStep) {
    level = std::min(level, max_identity);
    for (int64_t k = 1; k < count; ++k) {
      stop_if_halted(halted);
      Row& row = rows[k];
      int* const own = depths.data() + int64_t{bands[k]} * width;
      if (is_kept[k] || (diversity && !covers_a_shallow_position(row, own, diversity))) continue;
      if (!is_distinct(row, kept, level)) continue;
      is_kept[k] = true, kept.push_back(&row);
      for (int j = row.start; j < row.stop; ++j) own[j] += row.letters[j] != kGap;
    }
    if (level == max_identity) return;
  }
}

}  // namespace lsdbs
