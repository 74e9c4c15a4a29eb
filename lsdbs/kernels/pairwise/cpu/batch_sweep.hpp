// Queries against a batch of subjects, one subject per lane.
#pragma once

#include "../../simd/lanes.hpp"
#include "kernels.hpp"
#include "strip_scores.hpp"

namespace lsdbs::LSDBS_ISA {

// The scan of `strip` columns of a batch. Their state is in registers while it runs down the rows.
template <class T, int width, int strip, template <class, int> class Scores, int by_mask>
struct Strip {
  static_assert(strip % width == 0 && kTileColumns % strip == 0);
  using N = Lanes<T>;
  using Word = typename N::Word;
  static constexpr int blocks = strip / width;

  struct Row {  // what a row hands from one strip to the next
    Word h, e;
  };
  struct Front {  // what a strip hands from one row to the next
    Word diagonal[strip], f[blocks];
  };

  Scores<T, strip> scores;
  const Recurrence<N, width, by_mask> recurrence;

  // Not inlined, or GCC keeps the pointers of this loop on the stack to make room for its caller's.
  __attribute__((noinline)) void descend(const Piece<T>& piece, Row* __restrict row,
                                         const Front& above, Front* below) const {
    Word diagonal[strip], f[blocks], best = *reinterpret_cast<Word*>(piece.best);
    LSDBS_UNROLL
    for (int c = 0; c < strip; ++c) diagonal[c] = above.diagonal[c];
    LSDBS_UNROLL
    for (int b = 0; b < blocks; ++b) f[b] = above.f[b];

    const auto* const end = scores.rows(piece) + piece.rows.length;
#pragma GCC unroll 2
    for (const auto* place = scores.rows(piece); place < end; ++place, ++row) {
      const auto& position = *place;
      Word left = row->h, e = row->e;
      LSDBS_UNROLL
      for (int j = 0; j < strip; j += width) {
        Word h[width];
        // From the right, each sum can take the register that the one before it has freed.
        LSDBS_UNROLL
        for (int c = width - 1; c >= 0; --c)
          h[c] = N::add(diagonal[j + c], scores.at(position, j + c));
        recurrence.advance(h, e, f[j / width], best);
        LSDBS_UNROLL
        for (int c = 0; c < width; ++c) diagonal[j + c] = left, left = h[c];
      }
      row->h = left, row->e = e;
    }

    *reinterpret_cast<Word*>(piece.best) = best;
    if (below) {
      LSDBS_UNROLL
      for (int c = 0; c < strip; ++c) below->diagonal[c] = diagonal[c];
      LSDBS_UNROLL
      for (int b = 0; b < blocks; ++b) below->f[b] = f[b];
    }
  }

  // Takes H along a query's last row, as far as each lane's subject goes.
  static void follow(const Front& below, const Row& row, const Word* codes, Word& last) {
    for (int c = 0; c < strip; ++c) {
      const Word h = c + 1 < strip ? below.diagonal[c + 1] : row.h;
      last = codes[c] == N::place_code(kEnd) ? last : h;
    }
  }
};

// Goes along the batch a strip at a time.
template <class T, int width, int columns, template <class, int> class Scores, int by_mask>
void sweep_batch(const BatchPass<T>& pass) {
  using S = Strip<T, width, columns, Scores, by_mask>;
  using Word = typename S::Word;
  const Scoring& scoring = *pass.scoring;
  const Word* const batch = reinterpret_cast<const Word*>(pass.batch);
  const Word* const variants = reinterpret_cast<const Word*>(pass.variants);
  auto* const rows = reinterpret_cast<typename S::Row*>(pass.rows);
  auto* boundary = reinterpret_cast<typename S::Front*>(pass.boundary);
  S strip{{}, {scoring.gap_open, scoring.gap_extend}};

  const Word edge = S::N::cost(scoring.edge);
  typename S::Front top{}, bottom;
  for (Word& h : top.diagonal) h = edge;
  for (int i = 0; i < pass.row_count; ++i) rows[i] = {edge, Word{}};

  for (int j = 0; j < pass.columns; j += columns, ++boundary) {
    strip.scores.load(pass, batch + j, variants ? variants + j : nullptr);
    top.diagonal[0] = j == 0 ? edge + edge : edge;
    auto* row = rows;
    for (const Piece<T>* piece = pass.pieces; piece < pass.pieces + pass.piece_count; ++piece) {
      auto* const below = piece->continues ? boundary : scoring.global ? &bottom : nullptr;
      strip.descend(*piece, row, piece->resumes ? *boundary : top, below);
      row += piece->rows.length;
      if (below == &bottom)
        S::follow(bottom, row[-1], batch + j, *reinterpret_cast<Word*>(piece->last));
    }
  }
  for (int k = 0; k < pass.piece_count; ++k) {
    Word& best = *reinterpret_cast<Word*>(pass.pieces[k].best);
    best = S::N::max(best, strip.scores.unknown);
  }
}

}  // namespace lsdbs::LSDBS_ISA
