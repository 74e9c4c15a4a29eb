// Gotoh's recurrence for two groups of sequences, whose gap costs differ from cell to cell.
//
// `Scoring` has a number type Score, and for the cell of row i and column j:
//   add_scores(i, first, stop, sums)  adds the score of each pair in the row to sums[j]
//   down(i, j)                        the Gap of row i with no partner, after column j
//   across(i, j)                      the Gap of column j with no partner, after row i
// Gaps before the first row or column are free. A cell of the band takes a byte.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

namespace lsdbs {

template <class Score>
struct Gap {
  Score opening, extension, closing;  // if it starts here, for being here, and if it ends here
};

// The columns of a row that a path may use. From row to row both ends rise, and the ranges overlap.
// The first row's starts with the first column, and the last row's ends with the last.
struct Reach {
  int first, stop;
};

// Writes the column that each row is paired with, or -1.
template <class Scoring>
void align_in_band(const Scoring& scoring, const std::vector<Reach>& band, int32_t* partners) {
  using Score = typename Scoring::Score;
  constexpr Score kImpossible = -std::numeric_limits<Score>::infinity();
  // How a cell's best path arrives, and whether the gaps that end in the cell began before it.
  enum Trace : uint8_t { kDown = 1, kAcross = 2, kDownGoesOn = 4, kAcrossGoesOn = 8 };

  const int rows = band.size(), columns = band.back().stop;
  std::vector<int64_t> starts{0};
  for (const Reach& reach : band) starts.push_back(starts.back() + reach.stop - reach.first);
  std::vector<uint8_t> traces(starts.back());
  std::vector<Score> h(columns + 1, kImpossible), down(columns, kImpossible), paired(columns);
  std::fill_n(h.begin(), band[0].stop + 1, 0);

  // Only the gaps across a row need its cells in turn; the rest vectorises.
  for (int i = 0; i < rows; ++i) {
    const int first = band[i].first, stop = band[i].stop;
    uint8_t* __restrict const trace = &traces[starts[i]];
    std::copy(&h[first], &h[stop], &paired[first]);
    scoring.add_scores(i, first, stop, paired.data());
    for (int j = first; j < stop; ++j) {
      const auto [opening, extension, closing] = scoring.down(i, j);
      const Score opened = h[j + 1] - opening, going = std::max(down[j], opened) - extension;
      trace[j - first] = (down[j] > opened) * kDownGoesOn | (going - closing > paired[j]) * kDown;
      down[j] = going, paired[j] = std::max(paired[j], going - closing);
    }

    Score across = kImpossible, left = h[first] = first ? kImpossible : 0;
    for (int j = first; j < stop; ++j) {
      const auto [opening, extension, closing] = scoring.across(i, j);
      const Score opened = left - opening;
      const bool goes_on = across > opened;
      across = std::max(across, opened) - extension;
      left = paired[j];  // a gap is never better opened from one in its own direction
      const Score closed = across - closing;
      trace[j - first] |= goes_on * kAcrossGoesOn | (closed > left) * kAcross;
      h[j + 1] = std::max(left, closed);
    }
  }

  std::fill_n(partners, rows, -1);
  int i = rows - 1, j = columns - 1;
  const auto trace = [&] { return traces[starts[i] + j - band[i].first]; };
  while (i >= 0 && j >= 0) {
    if (trace() & kAcross) {
      while (j > 0 && trace() & kAcrossGoesOn) --j;
      if (--j < 0) break;
    }
    if (trace() & kDown) {
      while (i > 0 && trace() & kDownGoesOn) --i;
      --i;
    } else {
      partners[i--] = j--;
    }
  }
}

}  // namespace lsdbs
