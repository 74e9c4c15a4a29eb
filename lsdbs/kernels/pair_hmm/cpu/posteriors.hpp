// Drives the pair HMM's kernels: batches, and their scratch memory.
#pragma once

#include <vector>

#include "../../simd/buffer.hpp"
#include "../../simd/dispatch.hpp"
#include "kernels.hpp"

namespace lsdbs {

// Returns the floats of scratch that a lane needs.
int64_t scratch_size(int rows, hmm::Shape shape);

// Plans for the whole matrix if that fits in `room` floats, and else for the leanest slabs.
hmm::Shape shape_for(int rows, int columns, int64_t room);

// Each thread needs its own.
class Posteriors {
 public:
  Posteriors(const std::string& instruction_set, hmm::Problem problem, int64_t room_bytes,
             const bool* halted)
      : kernels_(problem.profiles ? kernels_for<HmmKernels>(instruction_set).profiles
                                  : kernels_for<HmmKernels>(instruction_set).letters),
        problem_(problem),
        room_(room_bytes / sizeof(float)),
        halted_(halted) {}

  // Appends each window's matches, and notes how many it has. Neighbours in the list that have the
  // same rows are computed together, best if their columns are longest first.
  void compute(const hmm::Window* windows, int64_t count, int64_t* counts,
               std::vector<hmm::Match>& matches);

 private:
  bool worth_a_vector(const hmm::Window* windows, int count) const;
  hmm::Shape shape(int rows, int columns, int lanes) const;
  void run(const PosteriorKernel& kernel, const hmm::Window* windows, int count, int64_t* counts,
           std::vector<hmm::Match>& matches);

  const PosteriorKernels& kernels_;
  const hmm::Problem problem_;
  const int64_t room_;
  const bool* const halted_;
  Buffer<float> scratch_;
  Buffer<hmm::Match> found_;
};

}  // namespace lsdbs
