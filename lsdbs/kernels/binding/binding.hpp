// What the parts of the Python module lsdbs.kernels._native share. _native.pyi describes it.
#pragma once

#include <nanobind/stl/string.h>

#include "../arrays.hpp"
#include "problem.hpp"

namespace lsdbs {

inline Sequences sequences_of(const Codes& codes, const Integers& offsets) {
  const int64_t count = int64_t(offsets.size()) - 1;
  require(count >= 0 && size_t(offsets(count)) <= codes.size(), "bad offsets");
  return {codes.data(), offsets.data(), count};
}

const InstructionSet& find_instruction_set(const std::string& name);

void bind_scores(nb::module_& module);
void bind_posteriors(nb::module_& module);
void bind_joins(nb::module_& module);
void bind_reads(nb::module_& module);
void bind_snps(nb::module_& module);

}  // namespace lsdbs
