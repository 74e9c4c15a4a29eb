// Testing pairs of SNPs.
#include "binding.hpp"
#include "buffer.hpp"
#include "normal.hpp"

namespace lsdbs {
namespace {

void test_tiles(const std::string& instruction_set, const Array<const uint32_t, 3>& planes,
                const Array<const int32_t, 3>& totals, const Integers& places, int case_words,
                int samples, const Array<const double, 2>& covariates, const Codes& geometry,
                const Places& list, const Array<const int32_t, 2>& tiles, int64_t least_distance,
                double floor, bool screens, const Array<uint8_t>& findings,
                const Array<uint8_t>& tally, const Array<const bool>& halted) {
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
      least_distance,
      floor,
      screens,
      int(covariates.shape(1)),
      covariates.data(),
      first,
      room,
      records<snps::Tally>(tally).first};
  Buffer<char> scratch;
  find_instruction_set(instruction_set)
      .test_snp_tiles(request, scratch.reserve(snps::kPlanes * words * kMostLanes), halted.data());
  stop_if_halted(halted.data());
}

// As mantissa * 10^exponent, since it may be far below the least double.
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
  module.def("test_snp_tiles", test_tiles, WithoutGil());
  module.def("p_values", p_values, WithoutGil());
}

}  // namespace lsdbs
