// What the kernels share that give each thread, or each team of threads, a pair at a time.
// structs.py has the same layout.
//
// One pair can take minutes, and a card that drives a display ends a launch after a few seconds.
// So a team pauses when it has swept its allowance of strips, and the host launches it again.
#pragma once

#include <cstdint>

#include "results.cuh"

namespace lsdbs {

constexpr int kLanes = 32, kThreads = 64;
constexpr int kStateBytes = 128;

struct Turn {
  // Returns what the team saved in the last launch, or else a State for its first pair.
  template <class State>
  LSDBS_INLINE State state_of(int64_t team) const {
    static_assert(sizeof(State) <= kStateBytes);
    return resumes ? static_cast<const State*>(states)[team] : State{team};
  }

  template <class State>
  LSDBS_INLINE void save(int64_t team, const State& state, Counters* counters) const {
    static_cast<State*>(states)[team] = state;
    if (state.pair < pairs) atomicAdd(&counters->pauses, 1ull);
  }

  void* states;
  int64_t pairs, teams;
  int32_t allowance, resumes;
};

}  // namespace lsdbs
