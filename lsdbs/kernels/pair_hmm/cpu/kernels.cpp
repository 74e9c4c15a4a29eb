// The lanes on which a CPU runs the pair HMM.
#include "kernels.hpp"

#include <cstring>

#include "../../simd/lanes.hpp"
#include "../forward_backward.hpp"

namespace lsdbs::LSDBS_ISA {

constexpr int kStripsAtOnce = 256;

struct Vector {
  typedef float Floats __attribute__((vector_size(sizeof(Bytes))));
  using Ints = Lanes<int32_t>::Word;

  static LSDBS_INLINE unsigned bits(Ints mask) { return lanes_32(Bytes(mask)); }
  static LSDBS_INLINE int lowest(unsigned bits) { return __builtin_ctz(bits); }
  static LSDBS_INLINE float lane(Floats x, int k) { return x[k]; }
  static LSDBS_INLINE Floats power_of_two(Floats x) { return Floats(Ints(x) & 0x7f800000); }
};

template <class Numbers, bool profiles>
struct PassLanes : Numbers {
  using typename Numbers::Floats;
  static constexpr int count = sizeof(Floats) / sizeof(float), stride = 1;
  static constexpr bool has_profiles = profiles;
  static constexpr int width = profiles ? hmm::kAminoAcids : hmm::kLetters;

  explicit PassLanes(const PosteriorPass& pass) : pass(pass) {}

  LSDBS_INLINE const Floats* odds(int column) {
    if constexpr (count == 1) {
      return odds_of(0, column);
    } else {
      return side_by_side(column);
    }
  }

  template <class Get>
  LSDBS_INLINE Floats each(Get get) const {
    float values[count];
    for (int k = 0; k < count; ++k) values[k] = get(pass.columns[k]);
    Floats word;
    std::memcpy(&word, values, sizeof word);
    return word;
  }

  LSDBS_INLINE void emit(int k, hmm::Match match) { *pass.ends[k]++ = match; }

  LSDBS_INLINE const float* odds_of(int k, int column) const {
    const hmm::Letters& own = pass.columns[k];
    return profiles ? own.profile_at(column) : pass.model->odds[own.code(column)];
  }

  LSDBS_OUTLINE const Floats* side_by_side(int column) {
    auto& tiles = strip_odds[column % hmm::kStrip];
    for (int k = 0; k < count; ++k) {
      std::memcpy(tiles[0] + k * width, odds_of(k, column), width * sizeof(float));
    }
    return reinterpret_cast<const Floats*>(transposed<count>(tiles));
  }

  const PosteriorPass pass;
  alignas(Floats) float strip_odds[hmm::kStrip][2][count * width];
};

template <class L>
void sweep_posteriors(const PosteriorPass& pass) {
  L lanes(pass);
  auto* scratch = reinterpret_cast<typename L::Floats*>(pass.scratch);
  typename hmm::ForwardBackward<L>::Progress done;
  hmm::ForwardBackward<L> passes(lanes, pass.model->transitions, pass.rows, pass.shape, scratch);
  for (int strips = kStripsAtOnce; !passes.run(done, strips); strips = kStripsAtOnce) {
    if (__atomic_load_n(pass.halted, __ATOMIC_RELAXED)) return;
  }
}

template <class L>
constexpr PosteriorKernel kKernel{L::count, sweep_posteriors<L>};

template <bool profiles>
constexpr PosteriorKernels kKernels{kKernel<PassLanes<Vector, profiles>>,
                                    kKernel<PassLanes<hmm::Scalar, profiles>>};

constexpr HmmKernels kTable{kKernels<false>, kKernels<true>};

}  // namespace lsdbs::LSDBS_ISA

const lsdbs::HmmKernels lsdbs::HmmKernels::LSDBS_ISA = LSDBS_ISA::kTable;
