#include "evidence.hpp"

namespace lsdbs {

double Evidence::add(int64_t rows, int64_t columns, const hmm::Match* matches, int64_t count) {
  pairs_[key(rows, columns)] = {matches, count};
  uint64_t squares = 0;  // exact, since matches come in any order
  for (const hmm::Match* m = matches; m < matches + count; ++m) {
    squares += uint64_t{m->probability} * m->probability;
  }
  return double(squares) / hmm::kCertain / hmm::kCertain;
}

Tally Evidence::sum(const Side& down, const Side& across) const {
  Tally tally(down.width, across.width);
  for (int64_t a = 0; a < down.count; ++a) {
    const int64_t x = down.members[a];
    const int32_t* rows = down.places + down.starts[x];
    for (int64_t b = 0; b < across.count; ++b) {
      const int64_t y = across.members[b];
      const int32_t* columns = across.places + across.starts[y];
      const float weight = down.weights[a] * across.weights[b], unit = weight / hmm::kCertain;
      if (x == y) {
        for (int64_t i = 0; i < lengths_[x]; ++i) tally.add(rows[i], columns[i], weight);
      } else if (const auto pair = pairs_.find(key(x, y)); pair != pairs_.end()) {
        const auto [first, count] = pair->second;
        for (const hmm::Match* m = first; m < first + count; ++m) {
          tally.add(rows[m->row], columns[m->column], unit * m->probability);
        }
      } else {
        const auto [first, count] = pairs_.at(key(y, x));
        for (const hmm::Match* m = first; m < first + count; ++m) {
          tally.add(rows[m->column], columns[m->row], unit * m->probability);
        }
      }
    }
  }
  return tally;
}

}  // namespace lsdbs
