// Binds the test of pairs of SNPs to Python.
#include "../../simd/binding.hpp"
#include "../../normal.hpp"
#include "../../simd/buffer.hpp"
#include "kernels.hpp"

namespace lsdbs {
namespace {

void test_tiles(nb::handle cpu, nb::handle given, const Codes& geometry,
                const Array<uint8_t>& findings, const Array<uint8_t>& tally) {
  OnCpu in(cpu);
  const nb::object study = given.attr("genotypes");
  const auto planes = in.array<uint32_t, 3>(study, "planes");
  const auto totals = in.array<int32_t, 3>(study, "totals");
  const auto places = in.array<int64_t>(study, "places");
  const auto covariates = in.array<double, 2>(study, "covariates");
  const auto list = in.array<int32_t>(given, "snps");
  const auto tiles = in.array<int32_t, 2>(given, "tiles");
  const int case_words = field<int>(study, "case_words"), samples = field<int>(study, "samples");
  const size_t count = planes.shape(0), words = planes.shape(2);
  require(planes.shape(1) == snps::kPlanes && totals.size() == count * 2 * snps::kPlanes &&
              places.size() == count && size_t(case_words) <= words && tiles.shape(1) == 4 &&
              covariates.shape(0) == 32 * words && covariates.shape(1) <= snps::kMostCovariates &&
              geometry.size() == sizeof(snps::Geometry) && tally.size() == sizeof(snps::Tally),
          "bad shape");
  int64_t pairs = 0;
  for (size_t k = 0; k < tiles.shape(0); ++k) {
    pairs += int64_t{tiles(k, 1) - tiles(k, 0)} * (tiles(k, 3) - tiles(k, 2));
    for (const int side : {0, 2}) {
      require(0 <= tiles(k, side) && tiles(k, side) <= tiles(k, side + 1) &&
                  size_t(tiles(k, side + 1)) <= list.size(),
              "bad tile");
    }
  }
  require_below(list, count);
  const auto [first, room] = records<snps::Finding>(findings);
  require(room >= pairs, "too little room");
  const snps::Request request{
      {planes.data(), totals.data(), places.data(), case_words, int(words), samples},
      records<const snps::Geometry>(geometry).first,
      list.data(),
      reinterpret_cast<const snps::Tile*>(tiles.data()),
      int64_t(tiles.shape(0)),
      field<int64_t>(given, "least_distance"),
      field<double>(given, "floor"),
      bool(nb::bool_(nb::object(given.attr("screens")))),
      int(covariates.shape(1)),
      covariates.data(),
      first,
      room,
      records<snps::Tally>(tally).first};
  nb::gil_scoped_release unlocked;
  Buffer<char> scratch;
  kernels_for<SnpKernels>(in.instruction_set)
      .test_tiles(request, scratch.reserve(snps::kPlanes * words * kMostLanes), in.halted);
  stop_if_halted(in.halted);
}

// Writes each P-value as mantissa * 10^exponent, since it may be far below the least double.
void p_values(const Array<const double>& statistics, const Array<double>& mantissas,
              const Array<int64_t>& exponents) {
  require(mantissas.size() == statistics.size() && exponents.size() == statistics.size(),
          "unequal sizes");
  constexpr double ln10 = 2.302585092994046;
  for (size_t k = 0; k < statistics.size(); ++k) {
    const double log_p = std::min(log_chi_squared_tail(statistics(k)), 0.0);
    exponents(k) = log_p < -690 ? int64_t(log_p / ln10) - 1 : 0;
    const double rest = log_p - exponents(k) * ln10;
    mantissas(k) = rest > 0 ? 1 / exponential(-rest) : exponential(rest);
  }
}

}  // namespace

void bind_snps(nb::module_& module) {
  module.def("test_snp_tiles", test_tiles);
  module.def("p_values", p_values, WithoutGil());
}

}  // namespace lsdbs
