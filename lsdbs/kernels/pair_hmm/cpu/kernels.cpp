// The lanes on which a CPU runs the pair HMM.
#include "kernels.hpp"

#include <cstring>

#include "../../simd/lanes.hpp"
#include "../forward_backward.hpp"

namespace lsdbs::LSDBS_ISA {

struct Vector {
  typedef float Floats __attribute__((vector_size(sizeof(Bytes))));
  using Ints = Lanes<int32_t>::Word;

  static LSDBS_INLINE unsigned bits(Ints mask) { return lanes_32(Bytes(mask)); }
  static LSDBS_INLINE int lowest(unsigned bits) { return __builtin_ctz(bits); }
  static LSDBS_INLINE float lane(Floats x, int k) { return x[k]; }
  static LSDBS_INLINE Floats power_of_two(Floats x) { return Floats(Ints(x) & 0x7f800000); }
};

template <class Numbers>
struct PassLanes : Numbers {
  using typename Numbers::Floats;
  using typename Numbers::Ints;
  static constexpr int count = sizeof(Floats) / sizeof(float), stride = 1;

  explicit PassLanes(const PosteriorPass& pass) : pass(pass) {
    column_counts = each<Ints, int32_t>([](const hmm::Letters& own) { return own.count; });
  }

  LSDBS_INLINE Ints lengths() const { return column_counts; }

  __attribute__((noinline)) const Floats* odds(int column) {
    auto& tiles = strip_odds[column % hmm::kStrip];
    for (int k = 0; k < count; ++k) {
      const auto& row = pass.model->odds[pass.columns[k].code(column)];
      std::memcpy(tiles[0] + k * hmm::kLetters, row, sizeof row);
    }
    return reinterpret_cast<const Floats*>(transposed<count>(tiles));
  }

  LSDBS_INLINE Floats openness(int column) const {
    return each<Floats, float>([&](const hmm::Letters& own) { return own.openness_at(column); });
  }

  LSDBS_INLINE void emit(int k, hmm::Match match) { *pass.ends[k]++ = match; }

  template <class Word, class T, class Get>
  LSDBS_INLINE Word each(Get get) const {
    T values[count];
    for (int k = 0; k < count; ++k) values[k] = get(pass.columns[k]);
    Word word;
    std::memcpy(&word, values, sizeof word);
    return word;
  }

  const PosteriorPass pass;
  Ints column_counts;
  alignas(Floats) float strip_odds[hmm::kStrip][2][count * hmm::kLetters];
};

template <class L>
void sweep_posteriors(const PosteriorPass& pass) {
  L lanes(pass);
  auto* scratch = reinterpret_cast<typename L::Floats*>(pass.scratch);
  typename hmm::ForwardBackward<L>::Progress done;
  int allowance = INT32_MAX;
  hmm::ForwardBackward<L>(lanes, pass.model->transitions, pass.rows, pass.shape, scratch)
      .run(done, allowance);
}

template <class L>
constexpr PosteriorKernel kKernel{L::count, sweep_posteriors<L>};

constexpr HmmKernels kTable{kKernel<PassLanes<Vector>>, kKernel<PassLanes<hmm::Scalar>>};

}  // namespace lsdbs::LSDBS_ISA

const lsdbs::HmmKernels lsdbs::HmmKernels::LSDBS_ISA = LSDBS_ISA::kTable;
