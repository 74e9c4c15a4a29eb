// The table of the kernels of HMMER's filters, as simd/dispatch.hpp describes it.
#pragma once

#include "../../simd/sequences.hpp"
#include "../problem.hpp"

namespace lsdbs {

// A node's transitions, in HMMER's order. The first four lead into it, and the others out.
enum Transition { kBM, kMM, kIM, kDM, kMD, kMI, kII, kDD, kTransitions };

// One model, in Farrar's striped order. Viterbi scores are in 500ths of a bit, and no lower than
// layout.py allows, so that no sum wraps.
struct StripedModel {
  const int8_t* ungapped;      // [letter][stripe][lane]
  const int16_t* matches;      // [letter][stripe][lane]
  const int16_t* transitions;  // [stripe][transition][lane]
  int nodes;
  int reentry;  // the most that leaving a delete state gains over a new start
};

struct FilterKernels {
  int lanes, most_rows;

  // Marks, in passing[pass][subject], the lanes that reach their least scores. Each half of the
  // scratch needs a byte for each residue, and kMostLanes more.
  void (*sweep)(const filters::Layout&, const Sequence* subjects, int count, uint64_t* passing,
                int8_t* scratch, int64_t half);

  // Returns the best sum of ungapped segments, less `link_cost` for each but the first. It stops
  // at `enough`. The scratch needs a byte for each node, and kMostLanes more.
  int (*chain)(const StripedModel&, Sequence, int link_cost, int enough, void* scratch);

  // Says whether the best such sum of gapped alignments may reach `enough`, which is at most
  // 24,000. The scratch needs six times as much.
  bool (*viterbi)(const StripedModel&, Sequence, int link_cost, int enough, void* scratch);

  static const FilterKernels avx512, avx2, sse41, neon, plain;
};

}  // namespace lsdbs
