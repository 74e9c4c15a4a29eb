// The table of the pair HMM's kernels, as simd/dispatch.hpp describes it.
#pragma once

#include "../problem.hpp"

namespace lsdbs {

// One sequence down the rows, against a sequence in each lane. Vectors are given as floats.
struct PosteriorPass {
  const hmm::Model* model;
  hmm::Letters rows;
  const hmm::Letters* columns;  // for each lane
  hmm::Shape shape;
  float* scratch;
  hmm::Match** ends;   // for each lane, where its next match goes
  const bool* halted;  // the pass is abandoned if another thread sets this
};

struct PosteriorKernel {
  int lanes;
  void (*run)(const PosteriorPass&);
};

struct PosteriorKernels {
  PosteriorKernel vector, scalar;
};

struct HmmKernels {
  PosteriorKernels letters, profiles;

  static const HmmKernels avx512, avx2, sse41, neon, plain;
};

}  // namespace lsdbs
