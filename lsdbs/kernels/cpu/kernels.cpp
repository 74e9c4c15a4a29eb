// Compiled once for each instruction set, which LSDBS_ISA and LSDBS_ISA_HEADER name.
#include "kernels.hpp"

#include "batch_sweep.hpp"
#include "pair_sweep.hpp"
#include "posterior_sweep.hpp"
#include "read_lanes.hpp"
#include "snp_tiles.hpp"

namespace lsdbs::LSDBS_ISA {

// Each level's strip, as wide as the registers allow: its cells hide each other's latency.
constexpr int kStrips[2][kLevels] = {{4, 6, 8}, {8, 8, 16}};

template <class T, int level, template <class, int> class Scores>
constexpr auto sweep = sweep_batch<T, kWidths[level], kStrips[kRegisters >= 32][level], Scores>;

template <class T, int... sieves>
constexpr Kernels<T> kKernels = {Lanes<T>::count,
                                 transpose<T>,
                                 {{sweep<T, 0, LetterScores>, sweep<T, sieves, LetterScores>...},
                                  {sweep<T, 0, PositionScores>, sweep<T, sieves, FoldedScores>...}},
                                 sweep_pair<T>};

template <class L>
constexpr PosteriorKernel kPosteriors = {L::count, sweep_posteriors<L>};

extern const InstructionSet instruction_set = {
    kKernels<int8_t, 1, 2>,
    kKernels<int16_t>,
    kKernels<int32_t>,
    kKernels<int64_t>,
    kPosteriors<FloatLanes>,
    kPosteriors<LoneLane>,
    {kReads<ReadBytes>, kReads<ReadLanes<int16_t>>, kReads<ReadLanes<int32_t>>},
    kReads<LoneRead>,
    test_snp_tiles,
    LSDBS_ISA_NAME,
};

}  // namespace lsdbs::LSDBS_ISA
