// One query against one subject, with the query striped over the lanes (Farrar 2007). It serves
// tracebacks, and subjects too few or too long to fill a batch.
//
// A gap down the query may cross from lane to lane. A column is first computed without those gaps;
// a prefix scan then finds what enters each lane, and that is applied as the next column reads this
// one. The cost is therefore the same for close relatives as for strangers.
#pragma once

#include "../../simd/lanes.hpp"
#include "kernels.hpp"

namespace lsdbs::LSDBS_ISA {

// Gives each lane the best of the gaps that enter it or any lane above, less the way down.
template <class N, int distance = 1>
LSDBS_INLINE typename N::Word spread_down(typename N::Word gaps, const typename N::Word* costs) {
  if constexpr (distance == N::count) {
    return gaps;
  } else {
    gaps = N::decay_floored(N::template shifted<distance>(gaps), *costs, gaps);
    return spread_down<N, 2 * distance>(gaps, costs + 1);
  }
}

template <class T>
PairOutcome sweep_pair(const PairPass<T>& pass) {
  using N = Lanes<T>;
  using Word = typename N::Word;
  const int segments = pass.segments;
  const int64_t gap_extend = pass.scoring->gap_extend;
  const Recurrence<N, 1> recurrence(pass.scoring->gap_open, gap_extend);
  const Word extend = N::cost(gap_extend), stop_at = N::cost(pass.stop_at);
  const Word to_last_segment = N::cost((segments - 1) * gap_extend);
  Word lane_costs[__builtin_ctz(N::count)];  // of running through 1, 2, 4... whole lanes
  for (int k = 0; 1 << k < N::count; ++k) lane_costs[k] = N::cost(segments * gap_extend << k);

  const Word* const profile = reinterpret_cast<const Word*>(pass.profile);
  const Sequence columns = pass.columns;
  const int64_t stride = pass.keep ? segments + 1 : 0;
  Word* const f = reinterpret_cast<Word*>(pass.f);
  Word* before = reinterpret_cast<Word*>(pass.h);
  Word entering = before[segments], best{};
  Word corner{T(pass.corner)};  // in the first lane alone
  const Word edge{T(pass.scoring->edge)};

  int j = 0;
  for (; j < columns.length && !N::reaches(best, stop_at); ++j, before += stride) {
    const Word* scores = profile + int64_t{columns.codes[j]} * segments;
    Word* column = before + stride;
    const Word last = N::decay_floored(entering, to_last_segment, before[segments - 1]);
    Word diagonal = N::template shifted<1>(last) | corner, e{};
    corner = edge;
    for (int s = 0; s < segments; ++s) {
      Word h = N::add(diagonal, scores[s]), along_subject = f[s];
      diagonal = N::max(before[s], entering);
      entering = N::sub_floored(entering, extend);
      recurrence.advance(&h, e, along_subject, best);
      column[s] = h, f[s] = along_subject;
    }
    entering = spread_down<N>(N::template shifted<1>(N::max(e, Word{})), lane_costs);
    column[segments] = entering;
  }

  T highest = 0;
  for (int k = 0; k < N::count; ++k) highest = best[k] > highest ? best[k] : highest;
  return {j, highest};
}

}  // namespace lsdbs::LSDBS_ISA
