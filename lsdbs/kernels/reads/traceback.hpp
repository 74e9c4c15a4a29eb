// Recovers the alignments that `find` has scored, for CPUs and GPUs.
//
// Ties: an alignment ends at the first read position that reaches the score, and there at the first
// reference position. Going back, it takes a pair of letters if it can, else the shortest
// insertion, else the shortest deletion, and it starts as soon as no score is left. So gaps lie as
// far left as they can.
#pragma once

#include "matrix.hpp"

namespace lsdbs::reads {

template <class L>
class Traceback {
 public:
  struct Walker {
    int i = 0, j = 0, h = 0;  // h is the score up to this cell
    bool deleting = false;    // whether that ends in a deletion which has not been opened yet
  };

  // With the scratch and the lanes' hits, this is all that it needs to go on after a pause.
  struct Progress {
    Cursor at{};
    bool has_started = false;
    int slab = 0, wanted = 0;  // where the sweep under way has started, and the slab to walk next
    Walker walkers[L::count];
  };

  LSDBS_INLINE Traceback(const Pass& pass, Progress& progress)
      : pass_(pass), matrix_(pass, true, progress.at), progress_(progress) {}

  // The slabs are filled last to first. The checkpoints for one are the slabs whose numbers start
  // its own in base `radix`, so that a number's sum of digits is a free place to keep it.
  // Returns whether it has finished.
  LSDBS_INLINE bool run() {
    auto& [at, has_started, slab, wanted, walkers] = progress_;
    const int radix = pass_.shape.radix;
    if (!has_started) {
      has_started = true, wanted = (pass_.bottom - pass_.top - 1) / pass_.shape.slab_rows;
      matrix_.start();
      narrow(top_of(slab), top_of(wanted + 1));
    }
    while (at.right) {
      for (int step; slab < wanted; slab += step) {
        if (at.row == top_of(slab)) exchange<true>(slab);
        for (step = 1; step <= (wanted - slab) / radix;) step *= radix;
        if (!matrix_.template sweep<false>(top_of(slab), top_of(slab + step))) return false;
      }
      if (!matrix_.template sweep<true>(top_of(slab), top_of(slab + 1))) return false;
      for (int k = 0; k < pass_.count && M::leads(); ++k) walk(k, top_of(slab), top_of(slab + 1));
      if (!wanted) break;
      int step = 1;
      while (wanted / step % radix == 0) step *= radix;
      slab = wanted-- - step, at.row = top_of(slab);
      exchange<false>(slab);
      narrow(top_of(slab), top_of(wanted + 1));
    }
    return true;
  }

 private:
  using M = Matrix<L>;

  LSDBS_INLINE int top_of(int slab) const {
    const int64_t row = pass_.top + int64_t{slab} * pass_.shape.slab_rows;
    return row < pass_.bottom ? row : pass_.bottom;
  }

  static LSDBS_INLINE int chunk_top(const Pair& pair) {
    return (pair.bottom - 1) / kChunk * kChunk;
  }

  template <bool save>
  LSDBS_INLINE void exchange(int slab) const {
    if (!M::leads()) return;
    const Cursor at = progress_.at;
    int place = 0;
    for (; slab; slab /= pass_.shape.radix) place += slab % pass_.shape.radix;
    for (int n = 0; n < 2; ++n) {
      const auto own = matrix_.line(M::kGaps + n);
      const auto kept = matrix_.line(kSweepLines + pass_.shape.slab_rows + 2 * place + n);
      for (int j = 0; j <= at.right; ++j) {
        if (save) kept[j] = j < at.left ? L::zero() : own[j];
        if (!save) own[j] = kept[j];
      }
    }
  }

  // Leaves out the columns that no alignment can reach in these rows, given how little it can gain
  // over the best of the top row. No column is left once all lanes have finished.
  LSDBS_INLINE void narrow(int top, int bottom) {
    const typename L::Word start = M::leads() ? matrix_.highest(M::kTop) : L::zero();
    int64_t left = INT32_MAX;
    int right = 0;
    for (int k = 0; k < pass_.count; ++k) {
      const auto admit = [&](int j, int h) {
        const int64_t rows = bottom - top;
        const int base = L::score(reinterpret_cast<const typename L::Item*>(&start)[k]);
        const int64_t spare = base + rows * pass_.scheme->highest - h;
        const int64_t first = j - rows - affordable(*pass_.scheme, spare > 0 ? spare : 0);
        left = first < left ? first : left, right = j > right ? j : right;
      };
      const Pair& pair = *pass_.lanes[k].pair;
      if (chunk_top(pair) < bottom) admit(pair.right - pair.left, pair.score);
      if (const Walker& walker = progress_.walkers[k]; walker.h) admit(walker.j, walker.h);
    }
    Cursor& at = progress_.at;
    at.left = left > 0 ? left : 0, at.right = right;
    if constexpr (L::team > 1) at.left = L::from_leader(at.left), at.right = L::from_leader(right);
  }

  // The last row up to i in which the diagonal through (i, j) is banned, or 0.
  LSDBS_INLINE int barrier(const Pair& pair, int i, int j) const {
    int row = 0;
    const Ban* const first = pass_.bans + pair.first_ban;
    for (const Ban* ban = first; ban < first + pair.bans; ++ban) {
      const int last = ban->row + ban->length - 1;
      if (ban->row - ban->column == i - j && ban->row <= i && last > row) row = last;
    }
    return row;
  }

  // Follows a lane's scores back through a slab. It needs only H: a gap is known by where it opens.
  LSDBS_OUTLINE void walk(int k, int top, int bottom) {
    const Lane lane = pass_.lanes[k];
    const Pair pair = *lane.pair;
    const Scheme& scheme = *pass_.scheme;
    const int open = scheme.gap_open, extend = scheme.gap_extend;
    const typename L::Item* const slab = &matrix_.line(M::kTop).at(0, k);
    constexpr int64_t across = L::stride * L::count;
    const int64_t down = (pass_.shape.width + 1) * across;
    const auto h_at = [&](int i, int j) { return L::score(slab[(i - top) * down + j * across]); };
    auto [i, j, h, deleting] = progress_.walkers[k];
    Hit hit = *lane.hit;

    // An end in this slab comes before any that a later slab had.
    const int end = pair.right - pair.left, last = bottom < pair.bottom ? bottom : pair.bottom;
    for (int row = top > chunk_top(pair) ? top : chunk_top(pair); ++row <= last;) {
      if (h_at(row, end) != pair.score) continue;
      i = row, j = end, h = pair.score, deleting = false;
      hit = {0, 0, row, 0, 0, 0, 0};
      break;
    }
    if (!h) return;

    const auto emit = [&](Operation operation, int length) {
      if (!hit.runs || (lane.runs[hit.runs - 1] & 15) != operation)
        lane.runs[hit.runs++] = operation;
      lane.runs[hit.runs - 1] += length << 4;
    };
    const uint8_t *const reference = pass_.reference, *const read = lane.read + pair.left;
    while (h && i > top) {
      if (!deleting) {
        const int banned = barrier(pair, i, j + pair.left), from = i;
        int matches = 0;
        for (const int stop = banned > top ? banned : top; h && i > stop; --i, --j) {
          const int diagonal = h_at(i - 1, j - 1), a = reference[i - 1], b = read[j - 1];
          if (diagonal + scheme.scores[a][b] != h) break;
          h = diagonal, matches += scheme.matches[a][b];
        }
        if (i < from) emit(kPaired, from - i);
        hit.matches += matches, hit.mismatches += from - i - matches;
        if (!h || i == top) break;

        // Each cell inside an insertion scores at least what the insertion has there.
        int length = 1, inside = h + extend;
        while (h_at(i, j - length) >= inside && h_at(i, j - length) != inside + open) {
          ++length, inside += extend;
        }
        if (h_at(i, j - length) == inside + open) {
          emit(kInserted, length);
          j -= length, h = inside + open, hit.gaps += length;
          continue;
        }
      }
      emit(kDeleted, 1);
      --i, h += extend, ++hit.gaps;
      deleting = h_at(i, j) != h + open;
      h += deleting ? 0 : open;
    }
    hit.read_start = pair.left + j + 1, hit.reference_start = i + 1;
    *lane.hit = hit, progress_.walkers[k] = {i, j, h, deleting};
  }

  const Pass& pass_;
  const M matrix_;
  Progress& progress_;
};

}  // namespace lsdbs::reads
