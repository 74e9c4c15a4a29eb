// Binds the joining of groups of sequences, and of nodes of a tree, to Python.
#include <nanobind/stl/tuple.h>

#include "../../simd/binding.hpp"
#include "evidence.hpp"
#include "gapped_path.hpp"
#include "neighbours.hpp"
#include "profiles.hpp"

namespace lsdbs {
namespace {

using SideArrays = std::tuple<Integers, Floats, Places, Integers, int>;
using GapArrays = std::tuple<Floats, Floats, Floats>;
using ProfileArrays = std::tuple<Array<const float, 2>, Floats, Floats>;

// Keeps alive the arrays that it points into.
struct BoundEvidence : Evidence {
  explicit BoundEvidence(Integers lengths) : Evidence(lengths.data()), lengths(lengths) {}

  Side side(const SideArrays& arrays) const {
    const auto& [members, weights, places, starts, width] = arrays;
    require_below(members, lengths.size());
    require(weights.size() == members.size() && starts.size() == lengths.size(), "unequal sizes");
    return {members.data(), weights.data(), int64_t(members.size()),
            places.data(),  starts.data(),  width};
  }

  const Integers lengths;
  std::vector<Array<const uint16_t, 2>> held;
};

void add(BoundEvidence& evidence, Integers rows, Integers columns, Integers firsts,
         Array<const int32_t, 2> corners, Integers starts, Integers counts,
         Array<const uint16_t, 2> matches, Array<double> squares) {
  const size_t pairs = rows.size(), windows = starts.size();
  require(columns.size() == pairs && squares.size() == pairs && firsts.size() == pairs + 1 &&
              corners.size() == 3 * windows && counts.size() == windows,
          "unequal sizes");
  require_below(firsts, windows + 1);
  const auto* first = reinterpret_cast<const hmm::Match*>(matches.data());
  for (size_t pair = 0; pair < pairs; ++pair) {
    std::vector<Decoded> own;
    for (int64_t k = firsts(pair); k < firsts(pair + 1); ++k) {
      require(size_t(starts(k) + counts(k)) <= matches.shape(0), "too few matches");
      own.push_back({corners(k, 0), corners(k, 1), corners(k, 2), first + starts(k), counts(k)});
    }
    squares(pair) = evidence.add(rows(pair), columns(pair), std::move(own));
  }
  evidence.held.push_back(matches);
}

void add_support(const BoundEvidence& evidence, const SideArrays& own, const SideArrays& others,
                 Array<float> sums) {
  require(sums.size() == std::get<2>(own).size(), "unequal sizes");
  evidence.add_support(evidence.side(own), evidence.side(others), sums.data());
}

GapCosts gap_costs_of(const GapArrays& arrays, size_t width) {
  const auto& [opening, extension, occupancy] = arrays;
  require(opening.size() == width + 1 && extension.size() == width + 1 && occupancy.size() == width,
          "unequal sizes");
  return {opening.data(), extension.data(), occupancy.data()};
}

void find_path(const Sparse& matrix, const GapArrays& rows, const GapArrays& columns, int radius,
               Array<int32_t> partners) {
  require(int(partners.size()) == matrix.rows() && radius > 0, "unequal sizes");
  best_gapped_path(matrix, gap_costs_of(rows, matrix.rows()), gap_costs_of(columns, matrix.columns),
                   radius, partners.data());
}

Sparse sum(const BoundEvidence& evidence, const SideArrays& down, const SideArrays& across,
           float least, Floats factors) {
  require(factors.size() == 0 || int(factors.size()) == std::get<4>(down), "unequal sizes");
  return evidence.sum(evidence.side(down), evidence.side(across))
      .finish(least, factors.size() ? factors.data() : nullptr);
}

Sparse merge(const Sparse& a, Places a_places, const Sparse& b, Places b_places, int columns) {
  require(int(a_places.size()) == a.columns && int(b_places.size()) == b.columns, "unequal sizes");
  require(a.rows() == b.rows(), "unequal sizes");
  return merged(a, a_places.data(), b, b_places.data(), columns);
}

Profile profile_of(const ProfileArrays& arrays) {
  const auto& [letters, opening, extension] = arrays;
  const size_t width = letters.shape(0);
  require(opening.size() == width + 1 && extension.size() == width + 1, "unequal sizes");
  return {letters.data(), opening.data(), extension.data(), int(width)};
}

void align(const ProfileArrays& a, const ProfileArrays& b, Array<int32_t> partners) {
  const size_t letters = std::get<0>(a).shape(1);
  require(std::get<0>(b).shape(1) == letters && partners.size() == std::get<0>(a).shape(0),
          "unequal sizes");
  align_profiles(profile_of(a), profile_of(b), letters, partners.data());
}

struct BoundJoining : NeighbourJoining {
  BoundJoining(Array<double> distances, int64_t leaves)
      : NeighbourJoining(checked(distances, leaves), leaves), distances(distances) {}

  static double* checked(Array<double>& distances, int64_t leaves) {
    require(int64_t(distances.size()) == leaves * (leaves - 1) / 2, "not a condensed matrix");
    return distances.data();
  }

  const Array<double> distances;
};

}  // namespace

void bind_joins(nb::module_& module) {
  nb::class_<Sparse>(module, "Sparse")
      .def_prop_ro("rows", &Sparse::rows)
      .def("transposed_times", product, WithoutGil())
      .def("best_gapped_path", find_path, WithoutGil())
      .def("merged", merge, WithoutGil())
      .def(
          "best_path",
          [](const Sparse& matrix, Array<int32_t> partners) {
            require(int(partners.size()) == matrix.rows(), "unequal sizes");
            best_path(matrix, partners.data());
          },
          WithoutGil());

  nb::class_<BoundEvidence>(module, "Evidence")
      .def(nb::init<Integers>())
      .def("add", add)
      .def("add_support", add_support, WithoutGil())
      .def("sum", sum, WithoutGil());

  module.def("align_profiles", align, WithoutGil());

  nb::class_<BoundJoining>(module, "NeighbourJoining")
      .def(nb::init<Array<double>, int64_t>())
      .def("next",
           [](BoundJoining& joining) {
             const auto [nodes, lengths] = joining.next();
             return std::tuple(nodes[0], nodes[1], lengths[0], lengths[1]);
           })
      .def("rows_scanned", [](const BoundJoining& joining) { return joining.rows_scanned(); });
}

}  // namespace lsdbs
