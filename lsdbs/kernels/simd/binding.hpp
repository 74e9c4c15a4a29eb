// What the families' bindings share. Together they are the module that _native.pyi describes.
#pragma once

#include <nanobind/stl/string.h>

#include "../arrays.hpp"
#include "dispatch.hpp"
#include "sequences.hpp"

namespace lsdbs {

template <class T>
T field(nb::handle object, const char* name) {
  return nb::cast<T>(object.attr(name));
}

// Keeps the arrays of Python's objects alive, so that kernels can point into them without the GIL.
class Borrowed {
 public:
  template <class T, int dimensions = 1>
  Array<const T, dimensions> array(nb::handle object, const char* name) {
    const auto found = field<Array<const T, dimensions>>(object, name);
    kept_.emplace_back(found);
    return found;
  }

  Sequences sequences(nb::handle object) {
    const Codes codes = array<uint8_t>(object, "codes");
    const Integers offsets = array<int64_t>(object, "offsets");
    const int64_t count = int64_t(offsets.size()) - 1;
    require(count >= 0 && size_t(offsets(count)) <= codes.size(), "bad offsets");
    return {codes.data(), offsets.data(), count};
  }

 private:
  std::vector<nb::ndarray<nb::ro>> kept_;
};

// Borrowed arrays, with the settings of the Cpu of devices.py on which the kernels are to run.
struct OnCpu : Borrowed {
  explicit OnCpu(nb::handle cpu)
      : instruction_set(field<std::string>(cpu, "instruction_set")),
        scratch_bytes(field<int64_t>(cpu, "scratch_bytes")),
        halted(array<bool>(cpu, "halted").data()) {}

  const std::string instruction_set;
  const int64_t scratch_bytes;
  const bool* const halted;
};

}  // namespace lsdbs
