#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>

#include "sequences.hpp"

namespace lsdbs {

// Scratch memory that is aligned for any vector. It only grows, and loses its contents when it
// does.
template <class T>
class Buffer {
 public:
  T* data() const { return data_.get(); }

  T* reserve(size_t count) {
    if (count > capacity_) {
      data_.reset(static_cast<T*>(::operator new(count * sizeof(T), kAlignment)));
      capacity_ = count;
    }
    return data();
  }

  T* zeroed(size_t count) {
    std::fill_n(reserve(count), count, T{});
    return data();
  }

 private:
  static constexpr std::align_val_t kAlignment{kMostLanes};
  struct Free {
    void operator()(T* memory) const { ::operator delete(memory, kAlignment); }
  };
  std::unique_ptr<T, Free> data_;
  size_t capacity_ = 0;
};

}  // namespace lsdbs
