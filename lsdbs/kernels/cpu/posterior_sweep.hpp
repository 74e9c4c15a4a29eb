// The lanes on which a CPU runs the pair HMM.
#pragma once

#include "../forward_backward.hpp"
#include "lanes.hpp"

namespace lsdbs::LSDBS_ISA {

struct Vector {
  typedef float Floats __attribute__((vector_size(sizeof(Bytes))));
  using Ints = Lanes<int32_t>::Word;

  static LSDBS_INLINE unsigned bits(Ints mask) { return lanes_32(Bytes(mask)); }
  static LSDBS_INLINE int lowest(unsigned bits) { return __builtin_ctz(bits); }
  static LSDBS_INLINE float lane(Floats x, int k) { return x[k]; }
  static LSDBS_INLINE Floats power_of_two(Floats x) { return Floats(Ints(x) & 0x7f800000); }
};

template <class Numbers>
struct PassLanes : Numbers {
  using typename Numbers::Floats;
  using typename Numbers::Ints;
  static constexpr int count = sizeof(Floats) / sizeof(float), stride = 1;

  LSDBS_INLINE Ints lengths() const { return *reinterpret_cast<const Ints*>(pass.lengths); }

  LSDBS_INLINE const Floats* odds(int column) const {
    return reinterpret_cast<const Floats*>(pass.odds) + column * hmm::kLetters;
  }

  LSDBS_INLINE Floats openness(int column) const {
    return reinterpret_cast<const Floats*>(pass.openness)[column];
  }

  LSDBS_INLINE void emit(int k, hmm::Match match) { *pass.ends[k]++ = match; }

  const PosteriorPass pass;
};

using FloatLanes = PassLanes<Vector>;
using LoneLane = PassLanes<hmm::Scalar>;

template <class L>
void sweep_posteriors(const PosteriorPass& pass) {
  L lanes{{}, pass};
  auto* scratch = reinterpret_cast<typename L::Floats*>(pass.scratch);
  hmm::ForwardBackward<L>(lanes, *pass.transitions, pass.rows, pass.shape, scratch).run();
}

}  // namespace lsdbs::LSDBS_ISA
