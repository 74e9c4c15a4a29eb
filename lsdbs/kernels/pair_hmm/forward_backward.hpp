// The posterior probabilities of a pair HMM's matches, for every CPU and GPU kernel.
//
// `L` gives a pair to each of its lanes, which share the sequence in the rows:
//   Floats                  a number for each lane
//   stride                  between the elements of a scratch array
//   has_profiles            whether the pairs are of profiles, or else of letters
//   odds(column)            Floats for each letter of the rows, or for each number of a profile
//   each(get)               get(the Letters in the columns) for each lane
//   emit(k, match)          takes a result of lane k
// and the other operations of Scalar, below.
//
// Repeats:  only + * and / are used, in a fixed order, and scaling is by powers of two. So a lane's
//           result depends neither on the other lanes nor on the slabs.
// Range:    a path may end, and start again two columns or more ahead in any row, at a weight of
//           kJump. No cell is therefore far below all that came before it, and nothing underflows.
#pragma once

#include <cstring>

#include "problem.hpp"

namespace lsdbs::hmm {

template <class L>
class ForwardBackward {
  using Floats = typename L::Floats;

  static constexpr float kJump = 0x1p-46f;
  static constexpr float kUsual = 0x1p20f, kCeiling = 0x1p36f;  // of the sum of all paths so far
  static constexpr float kNegligible = 0x1p-70f;                // beside a jump

  struct Array {
    Floats* first;
    LSDBS_INLINE Floats& operator[](int64_t i) const { return first[i * L::stride]; }
    LSDBS_INLINE Array operator+(int64_t i) const { return {&(*this)[i]}; }
  };

  // A front is what one strip hands to the next. For each row:
  enum { kDiagonal, kShortGap, kLongGap };
  // And after those, the weights of the empty path, of the paths that may jump here, of those that
  // end in each column of the last strip, and of all that have ended.
  enum { kEmpty, kEarlier, kRecent, kEnded = kRecent + kStrip };
  static_assert(kLongGap + 1 == kFrontSize && kEnded + 1 == kStoreSize);

 public:
  LSDBS_INLINE ForwardBackward(L& lanes, const Transitions& transitions, Letters rows, Shape shape,
                               Floats* scratch)
      : lanes_(lanes),
        transitions_(transitions),
        rows_(rows),
        shape_(shape),
        front_size_(kFrontSize * rows.count + kStoreSize),
        scales_{scratch},
        matches_(scales_ + shape.columns / kStrip),
        behind_(matches_ + int64_t{shape.slab_columns} * rows.count),
        fronts_(behind_ + front_size_) {}

  // With the scratch, this is all that it needs to go on after a pause.
  struct Progress {
    int forward = 0, refilled = 0, backward = 0;  // the columns done; `refilled` counts in a slab
    Floats total{};
  };

  // Sweeps at most `allowance` strips, which it counts down. Returns whether it has finished.
  LSDBS_INLINE bool run(Progress& done, int& allowance) {
    const int columns = shape_.columns, slab_columns = shape_.slab_columns;
    const int last = (columns - 1) / slab_columns;
    if (done.forward == 0) {
      for (int i = 0; i < front_size_; ++i) front(0)[i] = behind_[i] = Floats{};
      store_of(front(0))[kEmpty] = store_of(behind_)[kEmpty] = Floats{} + kUsual;
    }
    for (; done.forward < columns; done.forward += kStrip) {
      if (allowance-- <= 0) return false;
      const int slab = done.forward / slab_columns;
      if (slab < last && done.forward == slab * slab_columns) copy(front(slab), front(slab + 1));
      forward(done.forward, front(slab < last ? slab + 1 : slab));
    }
    if (done.backward == 0) done.total = store_of(front(last))[kEnded] * kUsual;

    for (; done.backward < columns; done.backward += kStrip) {
      const int j = columns - kStrip - done.backward, slab = j / slab_columns;
      for (; slab < last && done.refilled < slab_columns; done.refilled += kStrip) {
        if (allowance-- <= 0) return false;
        forward(slab * slab_columns + done.refilled, front(slab));
      }
      if (allowance-- <= 0) return false;
      done.total = done.total / scales_[j / kStrip];
      sweep<true>(j, behind_, done.total);
      done.total = done.total * rescale(behind_);
      if (j == slab * slab_columns) done.refilled = 0;
    }
    return true;
  }

 private:
  LSDBS_INLINE Array front(int slab) const { return fronts_ + int64_t{slab} * front_size_; }

  LSDBS_INLINE Array store_of(Array front) const { return front + kFrontSize * rows_.count; }

  LSDBS_INLINE void copy(Array from, Array to) const {
    for (int i = 0; i < front_size_; ++i) to[i] = from[i];
  }

  LSDBS_INLINE void forward(int j, Array front) {
    sweep<false>(j, front, Floats{});
    scales_[j / kStrip] = rescale(front);
  }

  // Takes a front through the strip that starts at column j. The model reads the same in both
  // directions, so the backward pass is the forward one on the reversed sequences.
  template <bool backward>
  LSDBS_INLINE void sweep(int j, Array front, Floats total) {
    const Transitions t = transitions_;
    const Letters rows = rows_;
    const Array store = store_of(front);
    const Array kept = matches_ + int64_t{j % shape_.slab_columns} * rows.count;
    const Floats least = total * kLeastProbability;

    const Floats* odds[kStrip];
    Floats start[kStrip], diagonal[kStrip] = {}, sum[kStrip] = {};
    Floats short_gap[kStrip], long_gap[kStrip], short_down[kStrip] = {}, long_down[kStrip] = {};
    LSDBS_UNROLL
    for (int c = 0; c < kStrip; ++c) {
      const int column = j + (backward ? kStrip - 1 - c : c);
      store[kEarlier] += store[kRecent + c];
      start[c] = (store[kEmpty] + store[kEarlier] * kJump) *
                 lanes_.each([&](const Letters& own) { return starting<backward>(own, column); });
      odds[c] = lanes_.odds(column);
      const Floats openness = lanes_.each(
          [&](const Letters& own) { return own.openness_at(backward ? column : column + 1); });
      short_gap[c] = openness * t.short_gap, long_gap[c] = openness * t.long_gap;
    }

    for (int r = 0; r < rows.count; ++r) {
      const int i = backward ? rows.count - 1 - r : r;
      const float row_start = starting<backward>(rows, i), row_end = starting<!backward>(rows, i);
      const float openness = rows.openness[backward ? i : i + 1];
      const float row_short = openness * t.short_gap, row_long = openness * t.long_gap;
      const Array row = front + kFrontSize * r;
      Floats left = row[kDiagonal], short_across = row[kShortGap], long_across = row[kLongGap];
      Floats through[kStrip];  // the weight of the paths through each match
      LSDBS_UNROLL
      for (int c = 0; c < kStrip; ++c) {
        const Floats entering = diagonal[c] + start[c] * row_start;
        const Floats match = entering * match_odds(odds[c], rows, i);
        diagonal[c] = left;
        left = match + (short_down[c] * short_gap[c] + long_down[c] * long_gap[c]) +
               (short_across * row_short + long_across * row_long);
        short_across = match + short_across * t.short_extension;
        long_across = match + long_across * t.long_extension;
        short_down[c] = match + short_down[c] * t.short_extension;
        long_down[c] = match + long_down[c] * t.long_extension;
        sum[c] += match * row_end;
        if constexpr (backward) {
          through[c] = entering * kept[kStrip * i + kStrip - 1 - c];
        } else {
          kept[kStrip * i + c] = match;
        }
      }
      row[kDiagonal] = left, row[kShortGap] = short_across, row[kLongGap] = long_across;
      if constexpr (backward) {
        if (__builtin_expect(L::bits((through[0] > least) | (through[1] > least)), 0)) {
          emit(i, j + 1, through[0], least, total);
          emit(i, j, through[1], least, total);
        }
      }
    }

    LSDBS_UNROLL
    for (int c = 0; c < kStrip; ++c) {
      const int column = j + (backward ? kStrip - 1 - c : c);
      store[kRecent + c] = sum[c] * lanes_.each([&](const Letters& own) {
        return starting<!backward>(own, column);
      });
      store[kEnded] += store[kRecent + c];
    }
  }

  // Returns the weight of the flank that a path leaves behind, if its first match is at i.
  template <bool backward>
  static LSDBS_INLINE float starting(const Letters& letters, int i) {
    return backward ? letters.ending_at(i) : letters.starting_at(i);
  }

  static LSDBS_INLINE Floats match_odds(const Floats* column, const Letters& rows, int i) {
    if constexpr (L::has_profiles) {
      const float* const row = rows.profiles + kAminoAcids * i;
      Floats sums[2] = {column[0] * row[0], column[1] * row[1]};  // two chains hide the latency
      LSDBS_UNROLL
      for (int k = 2; k < kAminoAcids; ++k) sums[k % 2] += column[k] * row[k];
      return sums[0] + sums[1];
    } else {
      return column[rows.codes[i]];
    }
  }

  LSDBS_INLINE void emit(int row, int column, Floats through, Floats least, Floats total) {
    const Floats probability = through / total * kCertain + 0.5f;
    const Floats held = probability < kCertain ? probability : Floats{} + kCertain;
    for (unsigned rest = L::bits(through > least); rest; rest &= rest - 1) {
      const int k = L::lowest(rest);
      lanes_.emit(k, {row, column, int(L::lane(held, k))});
    }
  }

  // Returns the power of two that it has multiplied the front by.
  LSDBS_INLINE Floats rescale(Array front) const {
    const Array store = store_of(front);
    const Floats all = store[kEnded], one = Floats{} + 1;
    if (!L::bits(all > kCeiling)) return one;
    const Floats factor = all > kUsual ? kUsual / L::power_of_two(all) : one;
    for (int i = 0; i < front_size_; ++i) front[i] *= factor;
    store[kEmpty] = store[kEmpty] < kNegligible ? Floats{} : store[kEmpty];
    return factor;
  }

  L& lanes_;
  const Transitions transitions_;
  const Letters rows_;
  const Shape shape_;
  const int front_size_;
  const Array scales_, matches_, behind_, fronts_;
};

// The arithmetic of a single lane.
struct Scalar {
  using Floats = float;

  // A bit for each lane in which a comparison holds, and the first such lane.
  static LSDBS_INLINE unsigned bits(bool mask) { return mask; }
  static LSDBS_INLINE int lowest(unsigned) { return 0; }
  static LSDBS_INLINE float lane(float x, int) { return x; }

  // The highest that is not above x.
  static LSDBS_INLINE float power_of_two(float x) {
    uint32_t word;
    memcpy(&word, &x, sizeof x);
    word &= 0x7f800000;
    memcpy(&x, &word, sizeof x);
    return x;
  }
};

}  // namespace lsdbs::hmm
