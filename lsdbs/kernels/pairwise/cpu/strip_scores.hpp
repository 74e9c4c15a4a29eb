// The ways in which a strip of a batch's columns gets its scores. Each has:
//   load(pass, codes, variants)  turns to the next strip
//   rows(piece)                  what stands for each row of a piece
//   at(row, c)                   that row's scores in column c
//   unknown                      a vector: the top of the range in any lane that it cannot score
// Where a batch holds envelopes, a cell scores the better of its two residues.
#pragma once

#include "../../simd/lanes.hpp"
#include "kernels.hpp"

namespace lsdbs::LSDBS_ISA {

// A strip's scores for each letter of the queries. They are looked up once for all rows of a pass.
template <class T, int strip>
struct LetterScores {
  using N = Lanes<T>;
  typename N::Word profile[kEnd][strip];
  static constexpr typename N::Word unknown{};

  LSDBS_INLINE void load(const BatchPass<T>& pass, const typename N::Word* codes,
                         const typename N::Word* variants) {
    const Scoring& scoring = *pass.scoring;
    for (uint32_t letters = pass.letters; letters; letters &= letters - 1) {
      const int letter = __builtin_ctz(letters);
      LSDBS_UNROLL
      for (int c = 0; c < strip; ++c) {
        auto scores = N::scores(scoring.matrix[letter], keys(Bytes(codes[c])));
        if (N::bits > 8 && scoring.scale > 1) {
          scores = scores * T(scoring.scale) + (codes[c] == N::place_code(letter));  // true is -1
        }
        profile[letter][c] = N::bits > 8 ? scores + T(scoring.bonus) : scores;
      }
    }
    if (N::bits > 8 || !variants) return;
    for (uint32_t letters = pass.letters; letters; letters &= letters - 1) {
      const int letter = __builtin_ctz(letters);
      LSDBS_UNROLL
      for (int c = 0; c < strip; ++c) {
        const auto scores = N::scores(scoring.matrix[letter], keys(Bytes(variants[c])));
        profile[letter][c] = N::max(profile[letter][c], scores);
      }
    }
  }

  static const uint8_t* rows(const Piece<T>& piece) { return piece.rows.codes; }
  LSDBS_INLINE auto at(uint8_t letter, int c) const { return profile[letter][c]; }
};

// Where each row has scores of its own, each cell needs a lookup.
template <class T, int strip>
struct PositionScores {
  using N = Lanes<T>;
  Keys columns[strip];
  typename N::Word bonus;
  static constexpr typename N::Word unknown{};

  LSDBS_INLINE void load(const BatchPass<T>& pass, const typename N::Word* codes, const void*) {
    for (int c = 0; c < strip; ++c) columns[c] = keys(Bytes(codes[c]));
    bonus = N::cost(pass.scoring->bonus);
  }

  static const ScoreRow* rows(const Piece<T>& piece) { return piece.positions; }

  LSDBS_INLINE auto at(const ScoreRow& row, int c) const {
    const auto scores = N::scores(row, columns[c]);
    return N::bits > 8 ? scores + bonus : scores;
  }
};

// For the sieve, a row has 16 scores and then the number of its fold (folding.hpp). The matrix has
// each fold's slots, which are looked up as a letter's scores would be, and then a row that marks
// the letters which have no slot but may score above 0.
template <class T, int strip>
struct FoldedScores {
  using Word = typename Lanes<T>::Word;
  LetterScores<T, strip> slots;
  Word unknown;

  LSDBS_INLINE void load(const BatchPass<T>& pass, const Word* codes, const void*) {
    slots.load(pass, codes, nullptr);
    for (int c = 0; c < strip; ++c) {
      unknown |= Lanes<T>::scores(pass.scoring->matrix[kFolds], keys(Bytes(codes[c])));
    }
  }

  static const ScoreRow* rows(const Piece<T>& piece) { return piece.positions; }

  LSDBS_INLINE Word at(const ScoreRow& row, int c) const {
    return Word(lookup_16(row, Bytes(slots.at(row[kSlots], c))));
  }
};

// The same for envelopes, whose two residues each need a lookup.
template <class T, int strip>
struct FoldedEnvelopeScores {
  using Word = typename Lanes<T>::Word;
  FoldedScores<T, strip> leaders, others;
  Word unknown;

  LSDBS_INLINE void load(const BatchPass<T>& pass, const Word* codes, const Word* variants) {
    leaders.load(pass, codes, nullptr), others.load(pass, variants, nullptr);
    unknown = leaders.unknown | others.unknown;
  }

  static const ScoreRow* rows(const Piece<T>& piece) { return piece.positions; }

  LSDBS_INLINE Word at(const ScoreRow& row, int c) const {
    return Lanes<T>::max(leaders.at(row, c), others.at(row, c));
  }
};

}  // namespace lsdbs::LSDBS_ISA
