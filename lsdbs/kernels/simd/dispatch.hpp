// Chooses among the copies of a family's kernels, of which each instruction set has one.
//
// A family declares a table of function pointers, with a static member for each instruction set.
// Its cpu/kernels.cpp is compiled once for each, and defines the member that LSDBS_ISA names.
// Only plain data may cross that table. The linker keeps one copy of an inline function, and if
// that copy was compiled for AVX2, an older processor faults on it.
#pragma once

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

namespace lsdbs {

// Names those that this processor can run, fastest first.
inline std::vector<std::string> usable_instruction_sets() {
  std::vector<std::string> names;
#if defined(__x86_64__)
  if (LSDBS_EMULATE_AVX512 || __builtin_cpu_supports("avx512bw")) names.push_back("avx512");
  if (__builtin_cpu_supports("avx2")) names.push_back("avx2");
  if (__builtin_cpu_supports("sse4.1")) names.push_back("sse4.1");
#elif defined(__aarch64__)
  names.push_back("neon");
#endif
  names.push_back("plain");
  return names;
}

template <class Table>
const Table& kernels_for(const std::string& instruction_set) {
  const auto usable = usable_instruction_sets();
  if (std::find(usable.begin(), usable.end(), instruction_set) == usable.end()) {
    throw std::invalid_argument("this processor cannot run " + instruction_set);
  }
#if defined(__x86_64__)
  if (instruction_set == "avx512") return Table::avx512;
  if (instruction_set == "avx2") return Table::avx2;
  if (instruction_set == "sse4.1") return Table::sse41;
#elif defined(__aarch64__)
  if (instruction_set == "neon") return Table::neon;
#endif
  return Table::plain;
}

// Call this between kernels, since one long pair can take hours. Another thread sets the flag.
inline void stop_if_halted(const bool* halted) {
  if (__atomic_load_n(halted, __ATOMIC_RELAXED)) throw std::runtime_error("halted");
}

}  // namespace lsdbs
