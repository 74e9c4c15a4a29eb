// Deals pairs of a read and a reference to the narrowest lanes that hold their scores.
#pragma once

#include <vector>

#include "../../simd/buffer.hpp"
#include "../../simd/dispatch.hpp"
#include "kernels.hpp"

namespace lsdbs {

// Plans the fewest passes over the matrix that `room` words allow, or else the least memory.
reads::Shape trace_shape(int rows, int columns, int64_t room);

class ReadAligner {
 public:
  // The scratch keeps within `room` bytes, unless one pair needs more.
  ReadAligner(const std::string& instruction_set, const reads::Scheme& scheme, Sequences reads,
              Sequences references, int64_t room, const bool* halted)
      : kernels_(kernels_for<ReadKernels>(instruction_set)),
        scheme_(scheme),
        reads_(reads),
        references_(references),
        room_(room),
        halted_(halted) {}

  // Fills in each pair's best score and window. It is quickest if neighbours have the same
  // reference, and reads of about one length.
  void find(reads::Pair* pairs, int64_t count, const reads::Ban* bans);

  // Traces the pairs that score above 0. A hit's runs are appended to `runs`, from starts[k] on.
  void trace(reads::Pair* pairs, int64_t count, const reads::Ban* bans, reads::Hit* hits,
             int64_t* starts, std::vector<uint32_t>& runs);

 private:
  template <class Run>
  void widen_lanes(std::vector<reads::Lane> lanes, Run run) const;
  reads::Lane lane_of(reads::Pair& pair) const;
  void find_together(const ReadKernel& kernel, const reads::Lane* lanes, int count,
                     const reads::Ban* bans);
  void trace_together(const ReadKernel& kernel, reads::Lane* lanes, int count,
                      const reads::Ban* bans);
  void run(void (*kernel)(const reads::Pass&), reads::Pass pass, int word_bytes);

  const ReadKernels& kernels_;
  const reads::Scheme scheme_;
  const Sequences reads_, references_;
  const int64_t room_;
  const bool* halted_;
  Buffer<char> scratch_;
  Buffer<uint32_t> lane_runs_;
};

}  // namespace lsdbs
