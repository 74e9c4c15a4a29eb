#include "profiles.hpp"

#include "gotoh.hpp"

namespace lsdbs {
namespace {

class ProfileScoring {
 public:
  using Score = float;

  ProfileScoring(const Profile& a, const Profile& b, int letters)
      : a_(a), b_(b), letters_(letters), by_letter_(size_t(letters) * b.width) {
    for (int j = 0; j < b.width; ++j) {
      for (int k = 0; k < letters; ++k) {
        by_letter_[size_t(k) * b.width + j] = b.letters[j * letters + k];
      }
    }
  }

  void add_scores(int i, int first, int stop, float* __restrict sums) const {
    for (int k = 0; k < letters_; ++k) {
      const float share = a_.letters[i * letters_ + k];
      if (share == 0) continue;
      const float* const scores = &by_letter_[size_t(k) * b_.width];
      for (int j = first; j < stop; ++j) sums[j] += share * scores[j];
    }
  }

  Gap<float> down(int i, int j) const { return gap(b_, j + 1, a_, i); }
  Gap<float> across(int i, int j) const { return gap(a_, i + 1, b_, j); }

 private:
  static Gap<float> gap(const Profile& own, int place, const Profile& other, int column) {
    const float charged = place < own.width;
    return {charged * (own.opening[place] + other.opening[column] / 2),
            charged * own.extension[place], charged * other.opening[column + 1] / 2};
  }

  const Profile a_, b_;
  const int letters_;
  std::vector<float> by_letter_;
};

}  // namespace

void align_profiles(const Profile& a, const Profile& b, int letters, int32_t* partners) {
  align_in_band(ProfileScoring(a, b, letters), std::vector<Reach>(a.width, {0, b.width}), partners);
}

}  // namespace lsdbs
