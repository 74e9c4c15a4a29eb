#include <nanobind/stl/vector.h>

#include "binding.hpp"
#include "dispatch.hpp"

namespace lsdbs {

const InstructionSet& find_instruction_set(const std::string& name) {
  for (const InstructionSet* set : usable_instruction_sets()) {
    if (name == set->name) return *set;
  }
  throw std::invalid_argument("this processor cannot run " + name);
}

NB_MODULE(_native, module) {
  module.def("instruction_sets", [] {
    std::vector<std::string> names;
    for (const InstructionSet* set : usable_instruction_sets()) names.push_back(set->name);
    return names;
  });
  bind_scores(module);
  bind_posteriors(module);
  bind_joins(module);
  bind_reads(module);
  bind_snps(module);
}

}  // namespace lsdbs
