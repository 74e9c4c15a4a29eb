// Queries against a batch of subjects, one subject per lane.
#pragma once

#include <cstring>

#include "kernels.hpp"
#include "lanes.hpp"

namespace lsdbs::LSDBS_ISA {

// Lays the subjects side by side: residue j of lane k goes to batch[j * lanes + k]. Lanes and
// columns that no subject fills, up to a multiple of kTileColumns, get kEnd.
template <class T>
void transpose(const Sequence* subjects, int count, int columns, T* batch) {
  constexpr int lanes = Lanes<T>::count, size = lanes * kTileColumns;
  alignas(kMostLanes) uint8_t tiles[2][size];
  for (int j = 0; j < columns; j += kTileColumns, batch += size) {
    std::memset(tiles[0], kEnd, size);
    for (int k = 0; k < count; ++k) {
      uint8_t* row = tiles[0] + k * kTileColumns;
      const int left = subjects[k].length - j;
      if (left >= kTileColumns) {
        std::memcpy(row, subjects[k].codes + j, kTileColumns);
      } else if (left > 0) {
        std::memcpy(row, subjects[k].codes + j, left);
      }
    }
    const uint8_t* codes = transposed<lanes>(tiles);
    for (int i = 0; i < size; ++i) batch[i] = Lanes<T>::place_code(codes[i]);
  }
}

// The scan of `strip` columns of a batch. Their state is in registers while it runs down the rows.
template <class T, int width, int strip>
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

  Word profile[kEnd][strip];  // the columns' scores for each letter of the queries
  const Recurrence<N, width> recurrence;

  // Not inlined, or GCC keeps the pointers of this loop on the stack to make room for its caller's.
  __attribute__((noinline)) void descend(const Piece<T>& piece, Row* __restrict row,
                                         Front& boundary) const {
    Word diagonal[strip], f[blocks], best = *reinterpret_cast<Word*>(piece.best);
    LSDBS_UNROLL
    for (int c = 0; c < strip; ++c) diagonal[c] = piece.resumes ? boundary.diagonal[c] : Word{};
    LSDBS_UNROLL
    for (int b = 0; b < blocks; ++b) f[b] = piece.resumes ? boundary.f[b] : Word{};

    const uint8_t* const end = piece.rows.codes + piece.rows.length;
#pragma GCC unroll 2
    for (const uint8_t* letter = piece.rows.codes; letter < end; ++letter, ++row) {
      const Word* scores = profile[*letter];
      Word left = row->h, e = row->e;
      LSDBS_UNROLL
      for (int j = 0; j < strip; j += width) {
        Word h[width];
        LSDBS_UNROLL
        for (int c = 0; c < width; ++c) h[c] = N::add(diagonal[j + c], scores[j + c]);
        recurrence.advance(h, e, f[j / width], best);
        LSDBS_UNROLL
        for (int c = 0; c < width; ++c) diagonal[j + c] = left, left = h[c];
      }
      row->h = left, row->e = e;
    }

    *reinterpret_cast<Word*>(piece.best) = best;
    if (piece.continues) {
      LSDBS_UNROLL
      for (int c = 0; c < strip; ++c) boundary.diagonal[c] = diagonal[c];
      LSDBS_UNROLL
      for (int b = 0; b < blocks; ++b) boundary.f[b] = f[b];
    }
  }
};

// Goes along the batch a strip at a time. Its scores are looked up once for all rows of the pass.
template <class T, int width, int columns>
void sweep_batch(const BatchPass<T>& pass) {
  using S = Strip<T, width, columns>;
  const auto* batch = reinterpret_cast<const typename S::Word*>(pass.batch);
  auto* boundary = reinterpret_cast<typename S::Front*>(pass.boundary);
  S strip{{}, {pass.scoring->gap_open, pass.scoring->gap_extend}};

  for (int j = 0; j < pass.columns; j += columns, ++boundary) {
    for (uint32_t letters = pass.letters; letters; letters &= letters - 1) {
      const int letter = __builtin_ctz(letters);
      LSDBS_UNROLL
      for (int c = 0; c < columns; ++c) {
        strip.profile[letter][c] = S::N::scores(*pass.scoring, letter, batch[j + c]);
      }
    }
    auto* row = reinterpret_cast<typename S::Row*>(pass.rows);
    for (const Piece<T>* piece = pass.pieces; piece < pass.pieces + pass.piece_count; ++piece) {
      strip.descend(*piece, row, *boundary);
      row += piece->rows.length;
    }
  }
}

}  // namespace lsdbs::LSDBS_ISA
