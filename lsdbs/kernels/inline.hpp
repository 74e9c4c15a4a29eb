// For the code that the CPU and the GPU share.
#pragma once

#ifdef __CUDACC__
#define LSDBS_INLINE __device__ __forceinline__
#define LSDBS_OUTLINE __device__ __forceinline__
#else
#define LSDBS_INLINE inline __attribute__((always_inline))
#define LSDBS_OUTLINE __attribute__((noinline))  // a hot loop, with the registers to itself
#endif

#if defined(__CUDACC__) || defined(__clang__)
#define LSDBS_UNROLL _Pragma("unroll")
#else
#define LSDBS_UNROLL _Pragma("GCC unroll 64")
#endif
