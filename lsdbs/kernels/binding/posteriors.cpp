// The pair HMM.
#include "posteriors.hpp"

#include <nanobind/stl/tuple.h>

#include <cstring>

#include "binding.hpp"

namespace lsdbs {
namespace {

hmm::Model model_of(const Floats& numbers) {
  hmm::Model model;
  require(numbers.nbytes() == sizeof model, "not a model");
  std::memcpy(&model, numbers.data(), sizeof model);
  return model;
}

// Keeps alive the arrays that it points into.
struct BoundPosteriors : Posteriors {
  BoundPosteriors(const std::string& instruction_set, Floats model, Codes codes, Integers offsets,
                  Floats openness, int64_t room, Array<const bool> halted)
      : Posteriors(find_instruction_set(instruction_set), model_of(model),
                   sequences_of(codes, offsets), openness.data(), room, halted.data()),
        count(offsets.size() - 1),
        arrays{codes, offsets, openness, halted} {
    require(openness.size() == codes.size(), "unequal sizes");
  }

  const int64_t count;
  const std::tuple<Codes, Integers, Floats, Array<const bool>> arrays;
  std::vector<hmm::Match> matches;
};

nb::bytes compute(BoundPosteriors& posteriors, Integers rows, Integers columns,
                  Array<int64_t> counts) {
  require(rows.size() == counts.size() && columns.size() == counts.size(), "unequal sizes");
  require_below(rows, posteriors.count), require_below(columns, posteriors.count);
  {
    nb::gil_scoped_release unlocked;
    posteriors.matches.clear();
    posteriors.compute(rows.data(), columns.data(), rows.size(), counts.data(), posteriors.matches);
  }
  return as_bytes(posteriors.matches);
}

}  // namespace

void bind_posteriors(nb::module_& module) {
  nb::class_<BoundPosteriors>(module, "Posteriors")
      .def(nb::init<const std::string&, Floats, Codes, Integers, Floats, int64_t,
                    Array<const bool>>())
      .def("compute", compute);

  module.def("posterior_shape", [](int rows, int columns, int64_t room) {
    const hmm::Shape shape = shape_for(rows, columns, room);
    return std::tuple(shape.columns, shape.slab_columns, scratch_size(rows, shape));
  });
}

}  // namespace lsdbs
