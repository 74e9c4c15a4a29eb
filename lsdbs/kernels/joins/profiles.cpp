#include "profiles.hpp"

#include <algorithm>
#include <limits>
#include <vector>

namespace lsdbs {
namespace {

// How a cell's best path arrives, and whether the gaps that end in the cell began before it.
enum Trace : uint8_t { kDown = 1, kAcross = 2, kDownGoesOn = 4, kAcrossGoesOn = 8 };

constexpr float kImpossible = -std::numeric_limits<float>::infinity();

std::vector<float> without_ends(const float* costs, int width) {
  std::vector<float> inner(costs, costs + width + 1);
  inner.front() = inner.back() = 0;
  return inner;
}

// Gotoh's recurrence. Only the gaps across a row need its cells in turn; the rest vectorises.
std::vector<uint8_t> fill(const Profile& a, const Profile& b, int letters) {
  const int n = b.width;
  std::vector<float> by_letter(size_t(letters) * n);
  for (int j = 0; j < n; ++j) {
    for (int k = 0; k < letters; ++k) by_letter[size_t(k) * n + j] = b.letters[j * letters + k];
  }
  const auto a_opening = without_ends(a.opening, a.width), b_opening = without_ends(b.opening, n);
  const auto a_extension = without_ends(a.extension, a.width);
  const auto b_extension = without_ends(b.extension, n);

  std::vector<uint8_t> traces(size_t(a.width) * n);
  std::vector<float> h(n + 1), down(n, kImpossible), paired(n);
  for (int i = 0; i < a.width; ++i) {
    uint8_t* __restrict const trace = &traces[size_t(i) * n];
    std::copy_n(h.begin(), n, paired.begin());
    for (int k = 0; k < letters; ++k) {
      const float share = a.letters[i * letters + k], *const scores = &by_letter[size_t(k) * n];
      if (share == 0) continue;
      for (int j = 0; j < n; ++j) paired[j] += share * scores[j];
    }
    for (int j = 0; j < n; ++j) {
      const float opened = h[j + 1] - b_opening[j + 1];
      const float gap = std::max(down[j], opened) - b_extension[j + 1];
      trace[j] = (down[j] > opened) * kDownGoesOn | (gap > paired[j]) * kDown;
      down[j] = gap, paired[j] = std::max(paired[j], gap);
    }
    const float opening = a_opening[i + 1], extension = a_extension[i + 1];
    float across = kImpossible, left = 0;
    for (int j = 0; j < n; ++j) {
      const bool goes_on = across > left - opening;
      across = std::max(across, left - opening) - extension;
      left = paired[j];  // a gap is never better opened from one in its own direction
      trace[j] |= goes_on * kAcrossGoesOn | (across > left) * kAcross;
      h[j + 1] = std::max(left, across);
    }
  }
  return traces;
}

}  // namespace

void align_profiles(const Profile& a, const Profile& b, int letters, int32_t* partners) {
  const std::vector<uint8_t> traces = fill(a, b, letters);
  std::fill_n(partners, a.width, -1);
  int i = a.width - 1, j = b.width - 1;
  const auto trace = [&] { return traces[size_t(i) * b.width + j]; };
  while (i >= 0 && j >= 0) {
    if (trace() & kAcross) {
      while (j > 0 && trace() & kAcrossGoesOn) --j;
      if (--j < 0) break;
    }
    if (trace() & kDown) {
      while (i > 0 && trace() & kDownGoesOn) --i;
      --i;
    } else {
      partners[i--] = j--;
    }
  }
}

}  // namespace lsdbs
