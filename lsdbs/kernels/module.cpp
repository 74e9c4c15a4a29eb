// The Python module lsdbs.kernels._native, to which each family's cpu/binding.cpp adds its part.
#include <nanobind/stl/vector.h>

#include "elementary.hpp"
#include "mappings/guard.hpp"
#include "simd/binding.hpp"

namespace lsdbs {

void bind_pairwise(nb::module_& module);
void bind_reads(nb::module_& module);
void bind_pair_hmm(nb::module_& module);
void bind_hmm_filters(nb::module_& module);
void bind_joins(nb::module_& module);
void bind_thinning(nb::module_& module);
void bind_snps(nb::module_& module);

void take_logarithms(Array<double> numbers) {
  std::transform(numbers.data(), numbers.data() + numbers.size(), numbers.data(),
                 [](double x) { return logarithm(x); });
}

// Returns a capsule, since nanobind reports an instance of a class that outlives the interpreter.
nb::capsule guard_mapping(Codes mapped, nb::bytes line) {
  return {new MappingGuard(mapped.data(), mapped.size(), {line.c_str(), line.size()}),
          [](void* guard) noexcept { delete static_cast<MappingGuard*>(guard); }};
}

NB_MODULE(_native, module) {
  module.def("instruction_sets", usable_instruction_sets);
  module.def("take_logarithms", take_logarithms, WithoutGil());
  module.def("guard_mapping", guard_mapping);
  for (const auto bind : {bind_pairwise, bind_reads, bind_pair_hmm, bind_hmm_filters, bind_joins,
                          bind_thinning, bind_snps})
    bind(module);
}

}  // namespace lsdbs
