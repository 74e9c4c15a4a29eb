// The table of the kernels that align reads, as simd/dispatch.hpp describes it.
#pragma once

#include "../problem.hpp"

namespace lsdbs {

struct ReadKernel {
  int lanes, word_bytes;
  int64_t highest;  // of the scores that a lane holds
  void (*find)(const reads::Pass&);
  void (*trace)(const reads::Pass&);
};

struct ReadKernels {
  ReadKernel bytes, shorts, ints, scalar;

  static const ReadKernels avx512, avx2, sse41, neon, plain;
};

}  // namespace lsdbs
