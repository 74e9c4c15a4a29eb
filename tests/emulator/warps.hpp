// Runs a CUDA kernel on the CPU. Each thread is a fibre, which yields at a barrier.
#pragma once

#include <cstdint>

namespace emulator {

// What kernel.cpp makes of a kernel's source.
struct Kernel {
  const char* name;
  const char* options;
  void (*run)(const void* arguments);
  void* shared;
  unsigned argument_bytes, shared_bytes;
};

struct Index {
  unsigned x;
};

struct Running {
  Index thread, block, block_size;
  int64_t branches;  // that the thread has taken, in the kernels that count them
};

// A warp's step is a vote. Blocks run side by side, and a step takes the same time in all.
struct Cost {
  int64_t steps = 0;     // of all warps
  int64_t time = 0;      // in steps, until the last block ends
  int64_t branches = 0;  // of the thread that takes the most
};

extern Running running;

void wait_for_block();
void wait_for_warp();

// Returns what each lane of the warp has given.
const uint32_t* exchange(uint32_t value, bool is_step);

// Aborts if threads wait at different barriers. Only one kernel may run at a time.
Cost run(const Kernel& kernel, const void* arguments, unsigned blocks, unsigned threads);

}  // namespace emulator
