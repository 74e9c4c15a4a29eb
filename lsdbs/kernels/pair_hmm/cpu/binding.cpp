// Binds the pair HMM to Python.
#include "anchors.hpp"
#include "posteriors.hpp"

#include <nanobind/stl/tuple.h>

#include "../../simd/binding.hpp"

namespace lsdbs {
namespace {

hmm::Problem problem_of(Borrowed& in, nb::handle problem) {
  const Floats model = in.array<float>(problem, "model");
  const Codes codes = in.array<uint8_t>(problem, "codes");
  const Floats openness = in.array<float>(problem, "openness");
  const auto profiles = in.array<float, 2>(problem, "profiles");
  require(model.nbytes() == sizeof(hmm::Model), "not a model");
  require(openness.size() == codes.size(), "unequal sizes");
  require(!profiles.size() || profiles.size() == hmm::kAminoAcids * codes.size(), "unequal sizes");
  return {reinterpret_cast<const hmm::Model*>(model.data()), codes.data(), openness.data(),
          profiles.size() ? profiles.data() : nullptr};
}

// The kernels for an HmmProblem, with the arrays that they point into.
struct BoundPosteriors {
  BoundPosteriors(nb::handle cpu, nb::handle problem)
      : in(cpu),
        codes(field<Codes>(problem, "codes").size()),
        kernels(in.instruction_set, problem_of(in, problem), in.scratch_bytes, in.halted) {}

  OnCpu in;
  const int64_t codes;
  Posteriors kernels;
  std::vector<hmm::Match> matches;
};

nb::bytes compute(BoundPosteriors& bound, Array<const int64_t, 3> bounds, Array<int64_t> counts) {
  require(bounds.nbytes() == counts.size() * sizeof(hmm::Window), "unequal sizes");
  for (const int64_t* ends = bounds.data(); ends < bounds.data() + bounds.size(); ends += 2) {
    require(0 <= ends[0] && ends[0] < ends[1] && ends[1] < bound.codes, "bad window");
    require(ends[1] - ends[0] <= hmm::Match::kLongest, "too large a window");
  }
  {
    nb::gil_scoped_release unlocked;
    bound.matches.clear();
    bound.kernels.compute(reinterpret_cast<const hmm::Window*>(bounds.data()), counts.size(),
                          counts.data(), bound.matches);
  }
  return as_bytes(bound.matches);
}

// Returns the row, column and length of each anchor, pair after pair, and counts each pair's.
auto find_anchors(nb::handle family, Integers rows, Integers columns, Array<int64_t> counts) {
  Borrowed in;
  const Sequences sequences = in.sequences(family);
  require(rows.size() == counts.size() && columns.size() == counts.size(), "unequal sizes");
  require_below(rows, sequences.count), require_below(columns, sequences.count);
  std::vector<int32_t> numbers;
  {
    nb::gil_scoped_release unlocked;
    for (size_t k = 0; k < rows.size();) {
      const SeedIndex index(sequences[rows(k)]);
      for (const int64_t row = rows(k); k < rows.size() && rows(k) == row; ++k) {
        const std::vector<Anchor> anchors = index.anchors(sequences[columns(k)]);
        for (const Anchor& each : anchors) {
          numbers.insert(numbers.end(), {each.row, each.column, each.length});
        }
        counts(k) = anchors.size();
      }
    }
  }
  return as_array(std::move(numbers));
}

}  // namespace

void bind_pair_hmm(nb::module_& module) {
  nb::class_<BoundPosteriors>(module, "Posteriors")
      .def(nb::init<nb::handle, nb::handle>())
      .def("compute", compute);

  module.def("find_anchors", find_anchors);
  module.def("posterior_shape", [](int rows, int columns, int64_t room) {
    const hmm::Shape shape = shape_for(rows, columns, room);
    return std::tuple(shape.columns, shape.slab_columns, scratch_size(rows, shape));
  });
}

}  // namespace lsdbs
