// Binds HMMER's filters, and its way of reading FASTA, to Python.
#include <nanobind/stl/tuple.h>

#include "../../simd/binding.hpp"
#include "denormals.hpp"
#include "fasta.hpp"
#include "filters.hpp"

namespace lsdbs {
namespace {

using namespace filters;

const std::vector<LengthTerms>& length_terms() {
  static const std::vector<LengthTerms> terms = terms_by_length();
  return terms;
}

Subjects subjects_of(Borrowed& in, nb::handle subjects) {
  const Sequences sequences = in.sequences(subjects.attr("sequences"));
  const Integers indices = in.array<int64_t>(subjects, "indices");
  const Places lengths = in.array<int32_t>(subjects, "lengths");
  require(lengths.size() == indices.size(), "unequal sizes");
  require_below(indices, sequences.count), require_below(lengths, kLongest + 1);
  for (size_t k = 0; k < indices.size(); ++k) {
    require(0 < lengths(k) && lengths(k) <= sequences[indices(k)].length + 1, "bad length");
  }
  return {sequences, indices.data(), lengths.data(), int64_t(indices.size())};
}

nb::bytes ungapped_candidates(nb::handle cpu, nb::handle laid_out, nb::handle given) {
  OnCpu in(cpu);
  const auto& kernels = kernels_for<FilterKernels>(in.instruction_set);
  const auto scores = in.array<int8_t, 4>(laid_out, "scores");
  const Layout layout{scores.data(),
                      in.array<int32_t, 2>(laid_out, "models").data(),
                      in.array<int16_t, 2>(laid_out, "significant").data(),
                      in.array<int16_t, 2>(laid_out, "chained").data(),
                      length_terms().data(),
                      int32_t(scores.shape(0)),
                      int32_t(scores.shape(2))};
  require(int(scores.shape(3)) == kernels.lanes && layout.rows <= kernels.most_rows, "bad layout");
  const Subjects subjects = subjects_of(in, given);
  std::vector<Pair> pairs;
  {
    nb::gil_scoped_release unlocked;
    pairs = find_candidates(in.instruction_set, layout, subjects, in.halted);
  }
  return as_bytes(pairs);
}

void filter_stages(nb::handle cpu, nb::handle striped, nb::handle given, Codes pair_bytes,
                   Array<uint8_t> stages) {
  OnCpu in(cpu);
  const auto [own, model_count] = records<const Model>(in.array<uint8_t>(striped, "models"));
  const Models models{own, in.array<int8_t>(striped, "bytes").data(),
                      in.array<int16_t>(striped, "words").data()};
  const Subjects subjects = subjects_of(in, given);
  const auto [pairs, count] = records<const Pair>(pair_bytes);
  require(int64_t(stages.size()) == count, "unequal sizes");
  for (int64_t k = 0; k < count; ++k) {
    require(uint32_t(pairs[k].model) < model_count && uint32_t(pairs[k].subject) < subjects.count,
            "bad index");
  }
  nb::gil_scoped_release unlocked;
  find_stages(in.instruction_set, models, subjects, pairs, count,
              reinterpret_cast<Stage*>(stages.data()), in.halted);
}

auto read_fasta(Codes text, Array<uint8_t> codes) {
  require(codes.size() >= text.size() + kSpareCodes, "too little room");
  ParsedFasta parsed;
  {
    nb::gil_scoped_release unlocked;
    parsed = parse_fasta(text.data(), text.size(), codes.data());
  }
  return std::tuple(as_array(std::move(parsed.offsets)), as_array(std::move(parsed.starts)),
                    parsed.fault);
}

}  // namespace

void bind_hmm_filters(nb::module_& module) {
  module.def("ungapped_candidates", ungapped_candidates);
  module.def("filter_stages", filter_stages);
  module.def("parse_fasta", read_fasta);
  module.def("flush_denormals", flush_denormals);
  module.def("length_terms", [] { return as_bytes(length_terms()); });
  module.def("filter_shape", [](const std::string& instruction_set) {
    const auto& kernels = kernels_for<FilterKernels>(instruction_set);
    return std::tuple(kernels.lanes, kernels.most_rows);
  });
}

}  // namespace lsdbs
