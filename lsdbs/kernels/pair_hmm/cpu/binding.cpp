// Binds the pair HMM to Python.
#include "posteriors.hpp"

#include <nanobind/stl/tuple.h>

#include <cstring>

#include "../../simd/binding.hpp"

namespace lsdbs {
namespace {

hmm::Model model_of(const Floats& numbers) {
  hmm::Model model;
  require(numbers.nbytes() == sizeof model, "not a model");
  std::memcpy(&model, numbers.data(), sizeof model);
  return model;
}

// The kernels for an HmmProblem, with the arrays that they point into.
struct BoundPosteriors {
  BoundPosteriors(nb::handle cpu, nb::handle problem)
      : in(cpu),
        sequences(in.sequences(problem)),
        openness(field<Floats>(problem, "openness")),
        kernels(in.instruction_set, model_of(field<Floats>(problem, "model")), sequences,
                openness.data(), in.scratch_bytes, in.halted) {
    require(openness.size() == field<Codes>(problem, "codes").size(), "unequal sizes");
  }

  OnCpu in;
  const Sequences sequences;
  const Floats openness;
  Posteriors kernels;
  std::vector<hmm::Match> matches;
};

nb::bytes compute(BoundPosteriors& bound, Integers rows, Integers columns, Array<int64_t> counts) {
  require(rows.size() == counts.size() && columns.size() == counts.size(), "unequal sizes");
  require_below(rows, bound.sequences.count), require_below(columns, bound.sequences.count);
  {
    nb::gil_scoped_release unlocked;
    bound.matches.clear();
    bound.kernels.compute(rows.data(), columns.data(), rows.size(), counts.data(), bound.matches);
  }
  return as_bytes(bound.matches);
}

}  // namespace

void bind_pair_hmm(nb::module_& module) {
  nb::class_<BoundPosteriors>(module, "Posteriors")
      .def(nb::init<nb::handle, nb::handle>())
      .def("compute", compute);

  module.def("posterior_shape", [](int rows, int columns, int64_t room) {
    const hmm::Shape shape = shape_for(rows, columns, room);
    return std::tuple(shape.columns, shape.slab_columns, scratch_size(rows, shape));
  });
}

}  // namespace lsdbs
