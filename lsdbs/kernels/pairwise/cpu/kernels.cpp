// Fills the table of the pairwise kernels for one instruction set.
#include "kernels.hpp"

#include <utility>

#include "batch_sweep.hpp"
#include "pair_sweep.hpp"

namespace lsdbs::LSDBS_ISA {

template <class T, int stage, template <class, int> class Scores>
void sweep(const BatchPass<T>& pass) {
  constexpr Stage kStage = kStages[stage];
  constexpr int strip = kStage.strips[kRegisters >= 32];
#ifdef LSDBS_HAS_MAX_BY_MASK
  // The lookups of position-specific scores keep the pipe of the comparisons busy already.
  if constexpr (stage > 0 && std::is_same_v<Scores<T, strip>, LetterScores<T, strip>>) {
    if (gains_by_masks()) return sweep_batch<T, kStage.width, strip, Scores, kStage.by_mask>(pass);
  }
#endif
  sweep_batch<T, kStage.width, strip, Scores, 0>(pass);
}

template <class T, int stage>
void sweep_folded(const BatchPass<T>& pass) {
  if (pass.variants) return sweep<T, stage, FoldedEnvelopeScores>(pass);
  sweep<T, stage, FoldedScores>(pass);
}

template <class T, size_t... k, size_t... folded>
constexpr Kernels<T> kernels(std::index_sequence<k...>, std::index_sequence<folded...>) {
  return {Lanes<T>::count,
          transpose<T>,
          {{sweep<T, 0, LetterScores>, sweep<T, k + 1, LetterScores>...},
           {sweep<T, 0, PositionScores>, sweep_folded<T, folded + 1>...}},
          sweep_pair<T>};
}

template <class T, bool has_positions>
using Sieves =
    std::make_index_sequence<sizeof(T) == 1 ? kSieveCounts[has_positions][kRegisters >= 32] : 0>;

template <class T>
constexpr auto kKernels = kernels<T>(Sieves<T, false>(), Sieves<T, true>());

constexpr PairwiseKernels kTable{kKernels<int8_t>, kKernels<int16_t>, kKernels<int32_t>,
                                 kKernels<int64_t>};

}  // namespace lsdbs::LSDBS_ISA

const lsdbs::PairwiseKernels lsdbs::PairwiseKernels::LSDBS_ISA = LSDBS_ISA::kTable;
