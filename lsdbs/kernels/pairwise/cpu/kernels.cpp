// Fills the table of the pairwise kernels for one instruction set.
#include "kernels.hpp"

#include <utility>

#include "batch_sweep.hpp"
#include "pair_sweep.hpp"

namespace lsdbs::LSDBS_ISA {

template <class T, int stage, template <class, int> class Scores>
constexpr auto sweep =
    sweep_batch<T, kStages[stage].width, kStages[stage].strips[kRegisters >= 32], Scores>;

template <class T, size_t... k>
constexpr Kernels<T> kernels(std::index_sequence<k...> /* one for each sieve */) {
  return {Lanes<T>::count,
          transpose<T>,
          {{sweep<T, 0, LetterScores>, sweep<T, k + 1, LetterScores>...},
           {sweep<T, 0, PositionScores>, sweep<T, k + 1, FoldedScores>...}},
          sweep_pair<T>};
}

template <class T>
constexpr auto kKernels =
    kernels<T>(std::make_index_sequence<sizeof(T) == 1 ? kStageCount - 1 : 0>());

constexpr PairwiseKernels kTable{kKernels<int8_t>, kKernels<int16_t>, kKernels<int32_t>,
                                 kKernels<int64_t>};

}  // namespace lsdbs::LSDBS_ISA

const lsdbs::PairwiseKernels lsdbs::PairwiseKernels::LSDBS_ISA = LSDBS_ISA::kTable;
