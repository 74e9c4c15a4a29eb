// The table of the kernel that tests pairs of SNPs, as simd/dispatch.hpp describes it.
#pragma once

#include "../problem.hpp"

namespace lsdbs {

struct SnpKernels {
  // The request must have room for all of its pairs.
  void (*test_tiles)(const snps::Request&, void* scratch, const bool* halted);

  static const SnpKernels avx512, avx2, sse41, neon, plain;
};

}  // namespace lsdbs
