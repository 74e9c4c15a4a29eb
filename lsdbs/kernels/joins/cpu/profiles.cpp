#include "profiles.hpp"

#include <algorithm>
#include <limits>
#include <vector>

namespace lsdbs {
namespace {

// How a cell's best path arrives, and whether the gaps that end in the cell began before it.
enum Trace : uint8_t { kDown = 1, kAcross = 2, kDownGoesOn = 4, kAcrossGoesOn = 8 };

constexpr float kImpossible = -std::numeric_limits<float>::infinity();

// Gotoh's recurrence. Only the gaps across a row need its cells in turn; the rest vectorises.
std::vector<uint8_t> fill(const Profile& a, const Profile& b, int letters) {
  const int n = b.width;
  std::vector<float> by_letter(size_t(letters) * n);
  for (int j = 0; j < n; ++j) {
    for (int k = 0; k < letters; ++k) by_letter[size_t(k) * n + j] = b.letters[j * letters + k];
  }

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

    const auto go_down = [&](int j, float opening, float extension, float closing) {
      const float opened = h[j + 1] - opening, going = std::max(down[j], opened) - extension;
      trace[j] = (down[j] > opened) * kDownGoesOn | (going - closing > paired[j]) * kDown;
      down[j] = going, paired[j] = std::max(paired[j], going - closing);
    };
    const float above = a.opening[i] / 2, below = a.opening[i + 1] / 2;
    for (int j = 0; j + 1 < n; ++j) go_down(j, b.opening[j + 1] + above, b.extension[j + 1], below);
    go_down(n - 1, 0, 0, 0);

    const float charged = i + 1 < a.width;
    const float opening = charged * a.opening[i + 1], extension = charged * a.extension[i + 1];
    float across = kImpossible, left = 0;
    for (int j = 0; j < n; ++j) {
      const float opened = left - (opening + charged / 2 * b.opening[j]);
      const bool goes_on = across > opened;
      across = std::max(across, opened) - extension;
      left = paired[j];  // a gap is never better opened from one in its own direction
      const float closed = across - charged / 2 * b.opening[j + 1];
      trace[j] |= goes_on * kAcrossGoesOn | (closed > left) * kAcross;
      h[j + 1] = std::max(left, closed);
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
