// The matrix of one reference against a read in each lane, for CPUs and GPUs.
//
// `L` is a number type of recurrence.hpp that also has:
//   Item, count, stride      a lane's type, how many there are, and how far apart words lie
//   strip                    the rows that its registers hold
//   zero(), score(item)      a word of no score, and what an item stands for
//   zero_if(mask, word)      zero() in the lanes where the mask is not 0, and else the word
//   lay_out(reads, lengths, count, width, words)    the reads' letters, side by side
//   slots(table, letters)    the letters' slots
//   Table<size>              a row of the scheme: load(row), then scores(letters or slots)
//   team                     the threads that share a matrix. If there are several, also:
//   member(), sync(), from_leader(x)     which one this is, a barrier, and member 0's x
//
// Teams: each member sweeps a strip, one column behind the member above. Between sweeps only
//        member 0, the leader, touches the lines.
#pragma once

#include "../recurrence.hpp"
#include "problem.hpp"

namespace lsdbs::reads {

// With the scratch, this is all that a pass needs to go on after a pause.
struct Cursor {
  int32_t row;          // that the sweep under way has reached
  int32_t left, right;  // a sweep takes the columns between these, as if H were 0 in `left`
};

template <class L>
class Matrix {
 public:
  using Word = typename L::Word;
  using Item = typename L::Item;

  struct Line {
    LSDBS_INLINE Word& operator[](int64_t column) const { return words[column * L::stride]; }
    LSDBS_INLINE Item& at(int column, int lane) const {
      return reinterpret_cast<Item*>(&(*this)[column])[lane];
    }
    Word* words;
  };

  // The lines of the scratch. Those from kTop on hold H, from the top of a slab down.
  enum { kCodes, kBanned, kPeaks, kGaps, kTop };
  static_assert(kTop + 1 == kSweepLines);

  // With `windows`, a lane's column 0 is its pair's `left`, and else it is the read's start.
  LSDBS_INLINE Matrix(const Pass& pass, bool windows, Cursor& cursor)
      : pass_(pass), windows_(windows), at_(cursor), general_(!pass.scheme->slotted) {
    for (int k = 0; k < pass.count; ++k) general_ |= pass.lanes[k].pair->bans > 0;
  }

  // Lays the reads out, and sets the cursor above the pass's first row.
  LSDBS_INLINE void start() const {
    const uint8_t* reads[L::count];
    int lengths[L::count], width = 0;
    for (int k = 0; k < pass_.count; ++k) {
      const Lane& lane = pass_.lanes[k];
      reads[k] = lane.read + origin(k);
      lengths[k] = (windows_ ? lane.pair->right : lane.read_length) - origin(k);
      width = lengths[k] > width ? lengths[k] : width;
    }
    at_ = {pass_.top, 0, width};
    if (general_) fill(bans_index(), Word{});
    if (!leads()) return;
    const Line codes = line(kCodes);
    L::lay_out(reads, lengths, pass_.count, width, &codes[1]);
    const int8_t* const slots = pass_.scheme->slots;
    for (int j = 1; j <= width && !general_; ++j) codes[j] = L::slots(slots, codes[j]);
    fill(kPeaks, L::zero()), fill(kGaps, L::zero()), fill(kTop, L::zero());
  }

  static LSDBS_INLINE bool leads() { return member() == 0; }

  LSDBS_INLINE Line line(int index) const {
    const int64_t words = int64_t{index} * (pass_.shape.width + 1) * L::stride;
    return {static_cast<Word*>(pass_.scratch) + words};
  }

  LSDBS_INLINE int origin(int lane) const { return windows_ ? pass_.lanes[lane].pair->left : 0; }

  LSDBS_INLINE void fill(int index, Word word) const {
    const Line words = line(index);
    for (int j = 0, last = at_.right; j <= last; ++j) words[j] = word;
  }

  LSDBS_INLINE Word highest(int index) const {
    const Line words = line(index);
    Word most = L::zero();
    for (int j = 0; j <= at_.right; ++j) most = L::max(most, words[j]);
    return most;
  }

  // Takes the line kTop from the cursor's row to `bottom`, and raises kPeaks to each column's best.
  // With `keep` that line stays at the row `top` instead, and the later rows follow it.
  // Returns whether it got there, without being paused or halted.
  template <bool keep>
  LSDBS_INLINE bool sweep(int top, int bottom) const {
    if (general_) return sweep_strips<keep, true, Recurrence<L, 1>>(top, bottom);
    if (pass_.scheme->gap_open) return sweep_strips<keep, false, Recurrence<L, 1>>(top, bottom);
    return sweep_strips<keep, false, LinearRecurrence<L>>(top, bottom);
  }

 private:
  static LSDBS_INLINE int member() {
    if constexpr (L::team > 1) return L::member();
    return 0;
  }

  static LSDBS_INLINE void sync() {
    if constexpr (L::team > 1) L::sync();
  }

  // In a team, each member has a line of its own for bans, after all the others.
  LSDBS_INLINE int bans_index() const {
    return L::team > 1 ? pass_.shape.lines + member() : kBanned;
  }

  LSDBS_INLINE bool must_stop() const {
    if (pass_.allowance) return (*pass_.allowance)-- <= 0;
    return *static_cast<const volatile bool*>(pass_.halted);
  }

  // A general sweep heeds bans, and takes any letters.
  template <bool keep, bool general, class Step>
  LSDBS_OUTLINE bool sweep_strips(int top, int bottom) const {
    const Scheme& scheme = *pass_.scheme;
    const Step step(scheme.gap_open, scheme.gap_extend);
    const Line codes = line(kCodes), banned = line(bans_index()), peaks = line(kPeaks);
    const Line gaps = line(kGaps);
    const int first = at_.left, last = at_.right;
    for (; at_.row < bottom; at_.row += L::strip * L::team) {
      if (must_stop()) return false;
      const int row = at_.row + L::strip * member();
      const bool has_rows = L::team == 1 || row < bottom;
      const bool has_bans = general && has_rows && mark_bans(row);
      const int index = keep && has_rows ? kTop + row - top : kTop;
      const Line above = line(index);
      Word corner = leads() ? above[first] : L::zero(), h[L::strip], across[L::strip];
      sync();
      Line lines[L::strip];
      typename L::template Table<general ? kLetters : kSlots> tables[L::strip];
      LSDBS_UNROLL
      for (int r = 0; r < L::strip; ++r) {
        const uint8_t letter = row + r < bottom ? pass_.reference[row + r] : kPad;
        tables[r].load(general ? scheme.scores[letter] : scheme.slot_scores[letter]);
        lines[r] = keep ? line(index + r + 1) : above;
        h[r] = across[r] = L::zero();
        if (has_rows) lines[r][first] = h[r];
      }
      for (int64_t j = first + 1 - member(); j < last + L::team - member(); ++j, sync()) {
        if (L::team > 1 && (!has_rows || j <= first || j > last)) continue;
        const Word letters = codes[j], bits = general ? banned[j] : Word{};
        const auto paired = [&](int r, Word diagonal) {
          const Word sum = L::add(diagonal, tables[r].scores(letters));
          const Item bit = Item(1 << r);
          return general ? L::zero_if(bits & bit, sum) : sum;
        };
        Word next = paired(0, corner), peak = keep ? L::zero() : peaks[j];
        corner = above[j];
        Word down = Step::linear ? step.opened(corner) : gaps[j];
        LSDBS_UNROLL
        for (int r = 0; r < L::strip; ++r) {
          const Word cell = next;
          if (r + 1 < L::strip) next = paired(r + 1, h[r]);
          step.advance(&(h[r] = cell), down, across[r], peak);
          if (keep || r == L::strip - 1) lines[r][j] = h[r];
        }
        if (!Step::linear) gaps[j] = down;
        if (!keep) peaks[j] = peak;
      }
      if (has_bans) fill(bans_index(), Word{});
    }
    at_.row = bottom;
    return true;
  }

  // Sets bit r where a lane may not pair in row r of the strip below `row`.
  LSDBS_INLINE bool mark_bans(int row) const {
    const Line banned = line(bans_index());
    bool any = false;
    for (int k = 0; k < pass_.count; ++k) {
      const Pair& pair = *pass_.lanes[k].pair;
      const Ban* const first = pass_.bans + pair.first_ban;
      for (const Ban* ban = first; ban < first + pair.bans; ++ban) {
        const int above = ban->row - row - 1, below = above + ban->length;
        for (int r = above > 0 ? above : 0; r < below && r < L::strip; ++r) {
          const int j = ban->column + r - above - origin(k);
          if (j > at_.left && j <= at_.right) banned.at(j, k) |= Item(1 << r), any = true;
        }
      }
    }
    return any;
  }

  const Pass& pass_;
  const bool windows_;
  Cursor& at_;
  bool general_;
};

// Returns the most letters in gaps that a spare score can pay for.
LSDBS_INLINE int64_t affordable(const Scheme& scheme, int64_t spare) {
  return scheme.gap_extend ? spare / scheme.gap_extend : INT32_MAX;
}

// Finds each lane's best score, the first column that has it, and there the first chunk.
// It starts from a cursor of zeros, and returns whether it has finished.
template <class L>
LSDBS_INLINE bool find(const Pass& pass, Cursor& at) {
  using Word = typename L::Word;
  using Item = typename L::Item;
  const Matrix<L> matrix(pass, false, at);
  const auto peaks = matrix.line(matrix.kPeaks);
  if (at.row == 0) {
    matrix.start();
    for (int k = 0; k < pass.count; ++k) pass.lanes[k].pair->score = pass.lanes[k].pair->right = 0;
  }

  const int width = at.right;
  for (int sure = 1; at.row < pass.bottom && sure;) {
    const int top = at.row / kChunk * kChunk;
    const int bottom = pass.bottom - top > kChunk ? top + kChunk : pass.bottom;
    if (!matrix.template sweep<false>(top, bottom)) return false;
    if (!matrix.leads()) continue;
    const Word best = matrix.highest(matrix.kPeaks);
    int before[L::count] = {};  // the columns before the first that has the best
    Word seen = L::zero();
    for (int j = 1; j <= width;) {
      Word counts{};  // as many as the narrowest lanes can count
      for (int n = 0; n < INT8_MAX && j <= width; ++n, ++j) {
        seen = L::max(seen, peaks[j]), peaks[j] = L::zero();
        counts = seen < best ? counts + 1 : counts;
      }
      for (int k = 0; k < L::count; ++k) before[k] += reinterpret_cast<const Item*>(&counts)[k];
    }
    sure = 0;
    for (int k = 0; k < pass.count; ++k) {
      Pair& pair = *pass.lanes[k].pair;
      const int score = L::score(reinterpret_cast<const Item*>(&best)[k]);
      if (score > pair.score || (score == pair.score && before[k] + 1 < pair.right)) {
        pair.score = score, pair.right = before[k] + 1, pair.top = top, pair.bottom = bottom;
      }
      sure += pair.score <= pass.limit;
    }
  }

  for (int k = 0; k < pass.count; ++k) {
    Pair& pair = *pass.lanes[k].pair;
    const int64_t pairs = pair.bottom < pair.right ? pair.bottom : pair.right;
    const int64_t reach =
        pairs + affordable(*pass.scheme, pairs * pass.scheme->highest - pair.score);
    pair.top = pair.top > reach ? pair.top - reach : 0;
    pair.left = pair.right > reach ? pair.right - reach : 0;
  }
  return true;
}

// One lane of 32 bits: a GPU's thread, or a pair too long to share a CPU's vector.
template <int words_apart, bool fused>
struct Scalar {
  using Word = int32_t;
  using Item = int32_t;
  static constexpr int count = 1, team = 1, stride = words_apart, strip = fused ? 8 : 4;
  static constexpr bool fuses_max3 = fused;

  static LSDBS_INLINE Word zero() { return 0; }
  static LSDBS_INLINE int score(Item x) { return x; }
  static LSDBS_INLINE Word cost(int x) { return x; }
  static LSDBS_INLINE Word add(Word a, Word b) { return a + b; }
  static LSDBS_INLINE Word sub(Word a, Word b) { return a - b; }
  static LSDBS_INLINE Word max(Word a, Word b) { return a > b ? a : b; }
  static LSDBS_INLINE Word max3(Word a, Word b, Word c) { return max(max(a, b), c); }
  static LSDBS_INLINE Word zero_if(Word mask, Word x) { return mask ? 0 : x; }
  static LSDBS_INLINE Word sub_floored(Word x, Word cost) { return max(x - cost, 0); }
  static LSDBS_INLINE Word decay(Word x, Word cost, Word other) { return max(x - cost, other); }

  static LSDBS_INLINE Word decay_floored(Word x, Word cost, Word other) {
    return max3(x - cost, other, 0);
  }

  static LSDBS_INLINE Word slots(const int8_t* table, Word letter) { return table[letter]; }

  template <int size>
  struct Table {
    LSDBS_INLINE void load(const int8_t* given) { row = given; }
    LSDBS_INLINE Word scores(Word letter) const { return row[letter]; }
    const int8_t* row;
  };

  static LSDBS_INLINE void lay_out(const uint8_t** reads, const int*, int, int width, Word* words) {
    for (int64_t j = 0; j < width; ++j) words[j * stride] = reads[0][j];
  }
};

}  // namespace lsdbs::reads
