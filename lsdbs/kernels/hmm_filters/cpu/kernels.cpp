// The kernels of HMMER's filters, for one instruction set.
#include "viterbi.hpp"

namespace lsdbs::LSDBS_ISA {

constexpr FilterKernels kFilters{Cells::count, kMostRows, sweep, chain, viterbi};

}  // namespace lsdbs::LSDBS_ISA

const lsdbs::FilterKernels lsdbs::FilterKernels::LSDBS_ISA = LSDBS_ISA::kFilters;
