#include "warps.hpp"

#include <setjmp.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <vector>

namespace emulator {

Running running;

namespace {

constexpr unsigned kLanes = 32, kStackBytes = 68 << 10;  // no power of two, which caches dislike

struct Fibre {
  jmp_buf place;  // swapcontext would make a system call at each switch
  enum { kReady, kAtBlockBarrier, kFinished } state = kReady;
  unsigned exchanges = 0;
  int64_t branches = 0;
};

struct Warp {
  uint32_t values[2][kLanes];  // a lane may be one exchange ahead of those that read it
  int64_t steps = 0;           // since the block's last barrier
};

struct Block {
  std::vector<Fibre> fibres;
  std::vector<Warp> warps;
  std::vector<char> shared;
  int64_t time = 0;
  bool is_finished = false;
};

jmp_buf scheduler;
Block* block;
const Kernel* kernel;
const void* arguments;

Fibre& fibre() { return block->fibres[running.thread.x]; }

void yield() {
  if (!_setjmp(fibre().place)) _longjmp(scheduler, 1);
}

void resume() {
  running.branches = fibre().branches;
  if (!_setjmp(scheduler)) _longjmp(fibre().place, 1);
  fibre().branches = running.branches;
}

void run_thread() {
  yield();
  kernel->run(arguments);
  fibre().state = Fibre::kFinished;
  yield();
}

void start(size_t number) {
  static std::vector<void*> stacks;
  while (stacks.size() <= number) {
    const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    stacks.push_back(mmap(nullptr, kStackBytes, PROT_READ | PROT_WRITE, flags, -1, 0));
  }
  ucontext_t context;
  getcontext(&context);
  context.uc_stack = {stacks[number], 0, kStackBytes};
  makecontext(&context, run_thread, 0);
  if (!_setjmp(scheduler)) setcontext(&context);
}

void require(bool holds, const char* complaint) {
  if (!holds) std::fprintf(stderr, "%s: %s\n", kernel->name, complaint), std::abort();
}

// Lanes have no order between two barriers, so the order changes, to expose a missing one.
void run_warp(unsigned first) {
  const Fibre* const lanes = &block->fibres[first];
  const auto is_ready = [](const Fibre& lane) { return lane.state == Fibre::kReady; };
  for (unsigned turn = 0; is_ready(lanes[0]); ++turn) {
    for (unsigned k = 0; k < kLanes; ++k) {
      running.thread.x = first + (turn % 3 ? k : kLanes - 1 - k);
      if (is_ready(fibre())) resume();
    }
    const unsigned ready = std::count_if(lanes, lanes + kLanes, is_ready);
    require(ready % kLanes == 0, "only some lanes wait for their warp");
  }
}

// Takes the block to its next barrier. Each warp runs as far as it can, the last first.
void run_block(Cost& cost) {
  std::memcpy(kernel->shared, block->shared.data(), kernel->shared_bytes);
  for (unsigned end = running.block_size.x; end > 0; end -= kLanes) run_warp(end - kLanes);
  std::memcpy(block->shared.data(), kernel->shared, kernel->shared_bytes);

  int64_t most = 0;
  for (Warp& warp : block->warps) {
    most = std::max(most, warp.steps), cost.steps += warp.steps, warp.steps = 0;
  }
  cost.time = std::max(cost.time, block->time += most);
  block->is_finished = block->fibres[0].state == Fibre::kFinished;
  for (Fibre& each : block->fibres) {
    require(block->is_finished == (each.state == Fibre::kFinished), "a barrier is not reached");
    each.state = Fibre::kReady, cost.branches = std::max(cost.branches, each.branches);
  }
}

}  // namespace

void wait_for_block() {
  fibre().state = Fibre::kAtBlockBarrier;
  yield();
}

void wait_for_warp() { yield(); }

const uint32_t* exchange(uint32_t value, bool is_step) {
  const unsigned lane = running.thread.x % kLanes;
  Warp& warp = block->warps[running.thread.x / kLanes];
  uint32_t* const values = warp.values[fibre().exchanges++ % 2];
  values[lane] = value, warp.steps += is_step && lane == 0;
  yield();
  return values;
}

Cost run(const Kernel& given, const void* given_arguments, unsigned count, unsigned threads) {
  kernel = &given, arguments = given_arguments, running.block_size.x = threads;
  std::vector<Block> blocks(count);
  for (unsigned b = 0; b < count; ++b) {
    block = &blocks[b];
    block->fibres.resize(threads), block->warps.resize(threads / kLanes);
    block->shared.assign(kernel->shared_bytes, '\xAB');
    for (unsigned& t = running.thread.x = 0; t < threads; ++t) start(size_t{b} * threads + t);
  }

  // Of the blocks that are furthest behind, the last goes first: it has the furthest scratch.
  const auto is_sooner = [](const Block& a, const Block& b) {
    return a.is_finished != b.is_finished ? b.is_finished : a.time < b.time;
  };
  for (Cost cost;;) {
    block = &*std::min_element(blocks.rbegin(), blocks.rend(), is_sooner);
    if (block->is_finished) return cost;
    running.block.x = block - blocks.data();
    run_block(cost);
  }
}

}  // namespace emulator
