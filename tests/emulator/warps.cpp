// Runs a CUDA kernel on the CPU. Each thread of a block is a fibre, which yields at a barrier.
#include <setjmp.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <vector>

#define __global__
#define __shared__
#define __launch_bounds__(...)

namespace {

struct {
  unsigned x;
} threadIdx, blockIdx, blockDim;

struct Fibre {
  jmp_buf place;  // swapcontext would make a system call at each switch
  std::vector<char> stack = std::vector<char>(64 << 10);
  uint32_t shuffled[2];  // a lane may be one shuffle ahead of those that read it
  int shuffles = 0;
  bool finished = false;
};

struct Barrier {
  unsigned waiting = 0, round = 0;
};

jmp_buf scheduler;
std::vector<Fibre> fibres;
Barrier block_barrier, warp_barriers[32];
bool moved;  // whether any fibre has got further in this turn

void yield() {
  if (!_setjmp(fibres[threadIdx.x].place)) _longjmp(scheduler, 1);
}

void resume(Fibre& fibre) {
  if (!_setjmp(scheduler)) _longjmp(fibre.place, 1);
}

void wait_at(Barrier& barrier, unsigned threads) {
  const unsigned round = barrier.round;
  moved = true;
  if (++barrier.waiting == threads) barrier = {0, round + 1};
  while (barrier.round == round) yield();
}

void __syncthreads() { wait_at(block_barrier, blockDim.x); }

uint32_t __shfl_up_sync(unsigned, uint32_t value, unsigned distance) {
  const int slot = fibres[threadIdx.x].shuffles++ % 2;
  fibres[threadIdx.x].shuffled[slot] = value;
  wait_at(warp_barriers[threadIdx.x / 32], 32);
  return threadIdx.x % 32 < distance ? value : fibres[threadIdx.x - distance].shuffled[slot];
}

int __popc(unsigned bits) { return __builtin_popcount(bits); }

unsigned long long atomicAdd(unsigned long long* counter, unsigned long long step) {
  return (*counter += step) - step;
}

}  // namespace

#include KERNEL_SOURCE

lsdbs::Shared lsdbs::shared[1];

namespace {

lsdbs::Launch arguments;

void run_thread() {
  yield();
  lsdbs::KERNEL(arguments);
  fibres[threadIdx.x].finished = moved = true;
  yield();
}

void start(Fibre& fibre) {
  ucontext_t context;
  getcontext(&context);
  context.uc_stack.ss_sp = fibre.stack.data();
  context.uc_stack.ss_size = fibre.stack.size();
  makecontext(&context, run_thread, 0);
  if (!_setjmp(scheduler)) setcontext(&context);
}

bool run_block() {
  std::memset(static_cast<void*>(lsdbs::shared), 0xAB, sizeof lsdbs::shared);
  fibres = std::vector<Fibre>(blockDim.x);
  for (threadIdx.x = 0; threadIdx.x < blockDim.x; ++threadIdx.x) start(fibres[threadIdx.x]);
  // Warps have no order. Each runs as far as it can, the last first, to expose a missing barrier.
  for (bool progress = true; progress;) {
    progress = false;
    for (unsigned end = blockDim.x; end > 0; end -= 32) {
      do {
        moved = false;
        for (threadIdx.x = end - 32; threadIdx.x < end; ++threadIdx.x) {
          if (!fibres[threadIdx.x].finished) resume(fibres[threadIdx.x]);
        }
        progress |= moved;
      } while (moved);
    }
  }
  return std::all_of(fibres.begin(), fibres.end(), [](const Fibre& f) { return f.finished; });
}

}  // namespace

// Returns what went wrong, or null.
extern "C" __attribute__((visibility("default"))) const char* launch(const char* bytes, int size,
                                                                     int blocks, int threads,
                                                                     int shared_bytes) {
  if (size != sizeof arguments) return "the arguments have the wrong size";
  if (shared_bytes < int(sizeof lsdbs::shared)) return "too little shared memory";
  std::memcpy(&arguments, bytes, size);
  blockDim.x = threads;
  for (blockIdx.x = blocks; blockIdx.x-- > 0;) {  // the last block has the furthest scratch
    if (!run_block()) return "threads wait at different barriers";
  }
  return nullptr;
}
