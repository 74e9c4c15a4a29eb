#include "evidence.hpp"

namespace lsdbs {
namespace {

constexpr int kCertain = hmm::kCertain;

template <class Visit>
void for_each_in(const std::vector<Decoded>& windows, Visit visit) {
  for (const auto [row, column, anchored, matches, count] : windows) {
    for (int k = anchored; k > 0; --k) visit(row - k, column - k, kCertain);
    for (const hmm::Match* m = matches; m < matches + count; ++m) {
      visit(row + m->row(), column + m->column(), m->probability());
    }
  }
}

}  // namespace

template <class Visit>
void Evidence::for_each_match(int64_t x, int64_t y, Visit visit) const {
  if (x == y) {
    for (int i = 0; i < lengths_[x]; ++i) visit(i, i, kCertain);
  } else if (const auto pair = pairs_.find(key(x, y)); pair != pairs_.end()) {
    for_each_in(pair->second, visit);
  } else {
    for_each_in(pairs_.at(key(y, x)), [&](int j, int i, int p) { visit(i, j, p); });
  }
}

double Evidence::add(int64_t rows, int64_t columns, std::vector<Decoded> windows) {
  uint64_t squares = 0;  // exact, since matches come in any order
  for_each_in(windows, [&](int, int, uint64_t p) { squares += p * p; });
  pairs_[key(rows, columns)] = std::move(windows);
  return double(squares) / kCertain / kCertain;
}

Tally Evidence::sum(const Side& down, const Side& across) const {
  Tally tally(down.width, across.width);
  for (int64_t a = 0; a < down.count; ++a) {
    const int64_t x = down.members[a];
    const int32_t* rows = down.places + down.starts[x];
    for (int64_t b = 0; b < across.count; ++b) {
      const int64_t y = across.members[b];
      const int32_t* columns = across.places + across.starts[y];
      const float unit = down.weights[a] * across.weights[b] / kCertain;
      for_each_match(x, y, [&](int i, int j, int p) { tally.add(rows[i], columns[j], unit * p); });
    }
  }
  return tally;
}

void Evidence::add_support(const Side& own, const Side& others, float* sums) const {
  for (int64_t a = 0; a < own.count; ++a) {
    const int64_t x = own.members[a];
    const int32_t* places = own.places + own.starts[x];
    float* const own_sums = sums + own.starts[x];
    for (int64_t b = 0; b < others.count; ++b) {
      const int64_t y = others.members[b];
      if (x == y) continue;
      const int32_t* other_places = others.places + others.starts[y];
      const float unit = others.weights[b] / kCertain;
      for_each_match(x, y, [&](int i, int j, int p) {
        own_sums[i] += places[i] == other_places[j] ? unit * p : 0;
      });
    }
  }
}

}  // namespace lsdbs
