// Aligning reads, and reading their tags.
#include <nanobind/stl/tuple.h>

#include "binding.hpp"
#include "read_aligner.hpp"
#include "tag_reader.hpp"

namespace lsdbs {
namespace {

using reads::Ban;
using reads::Pair;

const reads::Scheme& scheme_of(const Codes& bytes) {
  require(bytes.size() == sizeof(reads::Scheme), "not a scheme");
  return *records<const reads::Scheme>(bytes).first;
}

// Keeps alive the arrays that it points into.
struct BoundAligner : ReadAligner {
  BoundAligner(const std::string& instruction_set, Codes scheme, Codes reads, Integers read_offsets,
               Codes references, Integers reference_offsets, int64_t room, Array<const bool> halted)
      : ReadAligner(find_instruction_set(instruction_set), scheme_of(scheme),
                    sequences_of(reads, read_offsets), sequences_of(references, reference_offsets),
                    room, halted.data()),
        read_count(read_offsets.size() - 1),
        reference_count(reference_offsets.size() - 1),
        arrays{reads, read_offsets, references, reference_offsets, halted} {}

  std::pair<Pair*, int64_t> checked(const Array<uint8_t>& pairs, const Codes& bans) const {
    const auto [first, count] = records<Pair>(pairs);
    const uint64_t ban_count = records<const Ban>(bans).second;
    const auto fits = [&](const Pair& pair) {
      return uint64_t(pair.read) < read_count && uint64_t(pair.reference) < reference_count &&
             uint64_t(pair.first_ban) + pair.bans <= ban_count;
    };
    require(std::all_of(first, first + count, fits), "bad index");
    return {first, count};
  }

  const uint64_t read_count, reference_count;
  const std::tuple<Codes, Integers, Codes, Integers, Array<const bool>> arrays;
};

void find(BoundAligner& aligner, const Array<uint8_t>& pairs, const Codes& bans) {
  const auto [first, count] = aligner.checked(pairs, bans);
  aligner.find(first, count, records<const Ban>(bans).first);
}

auto trace(BoundAligner& aligner, Array<uint8_t> pairs, Codes bans, Array<uint8_t> hits,
           Array<int64_t> starts) {
  const auto [first, count] = aligner.checked(pairs, bans);
  const auto [hit, hit_count] = records<reads::Hit>(hits);
  require(hit_count == count && int64_t(starts.size()) == count, "unequal sizes");
  std::vector<uint32_t> runs;
  {
    nb::gil_scoped_release unlocked;
    aligner.trace(first, count, records<const Ban>(bans).first, hit, starts.data(), runs);
  }
  return as_array(std::move(runs));
}

// A site is a row of: read, primer, allowed errors, end. The last two become what is found.
void read_tags(const Array<const bool, 2>& fits, const Codes& reads, const Integers& read_offsets,
               const Codes& primers, const Integers& primer_offsets, const Codes& tags,
               const Integers& tag_offsets, int tag_errors, const Array<int64_t, 2>& sites,
               const Array<uint8_t, 2>& errors) {
  const Sequences all_reads = sequences_of(reads, read_offsets);
  const Sequences all_primers = sequences_of(primers, primer_offsets);
  require(fits.size() == kCodes * kCodes && sites.shape(1) == 4 &&
              errors.shape(0) == sites.shape(0) && errors.shape(1) == tag_offsets.size() - 1,
          "bad shape");
  TagReader reader(fits.data(), sequences_of(tags, tag_offsets), tag_errors);
  for (size_t k = 0; k < sites.shape(0); ++k) {
    const TagReader::Site site = reader.read(all_reads[sites(k, 0)], all_primers[sites(k, 1)],
                                             sites(k, 2), sites(k, 3), &errors(k, 0));
    sites(k, 2) = site.errors, sites(k, 3) = site.end;
  }
}

}  // namespace

void bind_reads(nb::module_& module) {
  nb::class_<BoundAligner>(module, "ReadAligner")
      .def(nb::init<const std::string&, Codes, Codes, Integers, Codes, Integers, int64_t,
                    Array<const bool>>())
      .def("find", find, WithoutGil())
      .def("trace", trace);

  module.def("trace_shape", [](int rows, int columns, int64_t room) {
    const reads::Shape shape = trace_shape(rows, columns, room);
    return std::tuple(shape.width, shape.slab_rows, shape.radix, shape.lines);
  });
  module.def("read_tags", read_tags, WithoutGil());
}

}  // namespace lsdbs
