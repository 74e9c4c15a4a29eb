// How the bindings take NumPy's arrays, check them, and give them back.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace nb = nanobind;

namespace lsdbs {

template <class T, int dimensions = 1>
using Array = nb::ndarray<T, nb::ndim<dimensions>, nb::c_contig, nb::device::cpu>;
using Codes = Array<const uint8_t>;
using Integers = Array<const int64_t>;
using Places = Array<const int32_t>;
using Floats = Array<const float>;
using WithoutGil = nb::call_guard<nb::gil_scoped_release>;

inline void require(bool condition, const char* message) {
  if (!condition) throw std::invalid_argument(message);
}

template <class Container>
nb::bytes as_bytes(const Container& items) {
  return nb::bytes(items.data(), items.size() * sizeof(items[0]));
}

// Returns an array that takes the items over, without a copy.
template <class T>
nb::ndarray<nb::numpy, T, nb::ndim<1>> as_array(std::vector<T>&& items) {
  auto* kept = new std::vector<T>(std::move(items));
  const nb::capsule owner(kept, [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
  return {kept->data(), {kept->size()}, owner};
}

// Views a NumPy array of records, which Python hands over as its bytes.
template <class T, class Byte>
std::pair<T*, int64_t> records(const Array<Byte>& bytes) {
  require(bytes.size() % sizeof(T) == 0, "not such records");
  return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

template <class T>
void require_below(const Array<const T>& indices, int64_t count) {
  const auto fits = [&](T index) { return index >= 0 && index < count; };
  require(std::all_of(indices.data(), indices.data() + indices.size(), fits), "bad index");
}

}  // namespace lsdbs
