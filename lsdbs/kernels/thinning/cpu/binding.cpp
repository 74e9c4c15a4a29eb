// Binds the thinning of an alignment to Python.
#include "../../simd/binding.hpp"
#include "thinning.hpp"

namespace lsdbs {
namespace {

void thin_rows(nb::handle cpu, Array<const uint8_t, 2> rows, double max_identity, int diversity,
               Array<bool> kept) {
  const OnCpu in(cpu);
  require(rows.shape(0) > 0 && kept.size() == rows.shape(0), "unequal sizes");
  require(0 <= max_identity && max_identity <= 100, "bad identity");
  nb::gil_scoped_release unlocked;
  thin({rows.data(), int64_t(rows.shape(0)), int(rows.shape(1))}, max_identity, diversity,
       kept.data(), in.halted);
}

}  // namespace

void bind_thinning(nb::module_& module) { module.def("thin", thin_rows); }

}  // namespace lsdbs
