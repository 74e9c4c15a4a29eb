// Makes a library of the CUDA source KERNEL_SOURCE, with the intrinsics that the kernels use.
#include <math.h>

#include <cstdint>

#include "warps.hpp"

#define __global__
#define __shared__
#define __launch_bounds__(...)
#define threadIdx emulator::running.thread
#define blockIdx emulator::running.block
#define blockDim emulator::running.block_size

namespace {

void __syncthreads() { emulator::wait_for_block(); }
void __syncwarp() { emulator::wait_for_warp(); }

uint32_t __shfl_sync(unsigned, uint32_t value, unsigned lane) {
  return emulator::exchange(value, false)[lane];
}

uint32_t __shfl_up_sync(unsigned mask, uint32_t value, unsigned distance) {
  const unsigned lane = threadIdx.x % 32;
  return __shfl_sync(mask, value, lane < distance ? lane : lane - distance);
}

bool __any_sync(unsigned, bool holds) {
  const uint32_t* votes = emulator::exchange(holds, true);
  for (unsigned lane = 0; lane < 32; ++lane) {
    if (votes[lane]) return true;
  }
  return false;
}

unsigned long long atomicAdd(unsigned long long* counter, unsigned long long step) {
  return (*counter += step) - step;
}

int __popc(unsigned bits) { return __builtin_popcount(bits); }

inline __attribute__((always_inline)) uint32_t __byte_perm(uint32_t a, uint32_t b, uint32_t which) {
  const uint64_t bytes = a | uint64_t{b} << 32;
  const auto pick = [&](int k) { return uint32_t(uint8_t(bytes >> 8 * (which >> 4 * k & 7))); };
  return pick(0) | pick(1) << 8 | pick(2) << 16 | pick(3) << 24;
}

using ShortPair = int16_t __attribute__((vector_size(4)));
using UnsignedPair = uint16_t __attribute__((vector_size(4)));

uint32_t __vadd2(uint32_t a, uint32_t b) { return uint32_t(UnsignedPair(a) + UnsignedPair(b)); }

uint32_t __vmaxs2(uint32_t a, uint32_t b) {
  return uint32_t(ShortPair(a) > ShortPair(b) ? ShortPair(a) : ShortPair(b));
}

uint32_t __vimax3_s16x2(uint32_t a, uint32_t b, uint32_t c) { return __vmaxs2(__vmaxs2(a, b), c); }

uint32_t __viaddmax_s16x2(uint32_t a, uint32_t b, uint32_t c) { return __vmaxs2(__vadd2(a, b), c); }

uint32_t __viaddmax_s16x2_relu(uint32_t a, uint32_t b, uint32_t c) {
  return __vmaxs2(__viaddmax_s16x2(a, b, c), 0);
}

}  // namespace

#include KERNEL_SOURCE

lsdbs::Shared lsdbs::shared[1];

// With -fsanitize-coverage=trace-pc, the compiler calls this after each branch.
extern "C" __attribute__((no_sanitize_coverage)) void __sanitizer_cov_trace_pc() {
  ++emulator::running.branches;
}

extern "C" __attribute__((visibility("default"))) const emulator::Kernel emulated_kernel = {
    KERNEL_NAME,
    KERNEL_OPTIONS,
    [](const void* arguments) { lsdbs::KERNEL(*static_cast<const lsdbs::Launch*>(arguments)); },
    lsdbs::shared,
    sizeof(lsdbs::Launch),
    sizeof(lsdbs::shared),
};
