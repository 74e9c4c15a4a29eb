// The Python module lsdbs.database._records, which _records.pyi describes.
#include <nanobind/stl/string_view.h>

#include "../../kernels/arrays.hpp"
#include "clean_fasta.hpp"
#include "groups.hpp"

namespace lsdbs {
namespace {

template <class... T>
nb::object as_arrays(std::vector<T>&... items) {
  return nb::make_tuple(as_array(std::move(items))...);
}

nb::object clean_fasta(std::string_view text, size_t start, size_t stop, int64_t longest) {
  require(start <= stop && stop <= text.size(), "bad bounds");
  std::optional<CleanFasta> read;
  {
    nb::gil_scoped_release unlocked;
    read = read_clean_fasta(text.substr(start, stop - start), longest);
  }
  if (!read) return nb::none();
  return as_arrays(read->headers, read->header_offsets, read->codes, read->offsets, read->stops,
                   read->suspects);
}

nb::object groups(Codes codes, Integers offsets, Integers listed) {
  const int64_t count = int64_t(offsets.size()) - 1;
  require(count >= 0 && size_t(offsets(count)) <= codes.size(), "bad offsets");
  require_below(listed, count);
  Grouping found;
  {
    nb::gil_scoped_release unlocked;
    found = find_groups({codes.data(), offsets.data(), count}, listed.data(), listed.size());
  }
  return as_arrays(found.order, found.kinship);
}

}  // namespace

NB_MODULE(_records, module) {
  module.def("read_clean_fasta", clean_fasta);
  module.def("find_groups", groups);
}

}  // namespace lsdbs
