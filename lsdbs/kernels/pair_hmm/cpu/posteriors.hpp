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

// Each thread needs its own. The sequences have their caps, and `openness` a value for each code.
class Posteriors {
 public:
  Posteriors(const std::string& instruction_set, const hmm::Model& model, Sequences sequences,
             const float* openness, int64_t room_bytes, const bool* halted)
      : kernels_(kernels_for<HmmKernels>(instruction_set)),
        model_(model),
        sequences_(sequences),
        openness_(openness),
        room_(room_bytes / sizeof(float)),
        halted_(halted) {}

  // Appends each pair's matches, and notes how many it has. Neighbours in the list that have the
  // same rows are computed together, best if their columns are longest first.
  void compute(const int64_t* rows, const int64_t* columns, int64_t pairs, int64_t* counts,
               std::vector<hmm::Match>& matches);

 private:
  bool worth_a_vector(int64_t rows, const int64_t* columns, int count) const;
  hmm::Shape shape(int rows, int columns, int lanes) const;
  hmm::Letters letters(int64_t sequence) const;
  int longest(const int64_t* columns, int count) const;
  void run(const PosteriorKernel& kernel, int64_t rows, const int64_t* columns, int count,
           int64_t* counts, std::vector<hmm::Match>& matches);

  const HmmKernels& kernels_;
  const hmm::Model model_;
  const Sequences sequences_;
  const float* const openness_;
  const int64_t room_;
  const bool* const halted_;
  Buffer<float> scratch_;
  Buffer<hmm::Match> found_;
};

}  // namespace lsdbs
