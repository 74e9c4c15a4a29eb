// Switches the calling thread's flushing of denormal results to zero.
#pragma once

#include <cstdint>

#ifdef __SSE__
#include <xmmintrin.h>
#endif

namespace lsdbs {

// Returns whether they were flushed before.
inline bool flush_denormals(bool flushes) {
#if defined(__SSE__)
  const bool flushed = _MM_GET_FLUSH_ZERO_MODE() == _MM_FLUSH_ZERO_ON;
  _MM_SET_FLUSH_ZERO_MODE(flushes ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
  return flushed;
#elif defined(__aarch64__)
  constexpr uint64_t kFlushToZero = 1 << 24;
  uint64_t control;
  asm volatile("mrs %0, fpcr" : "=r"(control));
  asm volatile("msr fpcr, %0" : : "r"(flushes ? control | kFlushToZero : control & ~kFlushToZero));
  return control & kFlushToZero;
#else
  return false;
#endif
}

}  // namespace lsdbs
