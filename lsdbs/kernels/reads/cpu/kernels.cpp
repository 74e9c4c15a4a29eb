// The lanes on which a CPU aligns reads.
#include "kernels.hpp"

#include "../../simd/lanes.hpp"
#include "../traceback.hpp"

namespace lsdbs::LSDBS_ISA {

template <class T>
struct ReadLanes : Lanes<T> {
  using Word = typename Lanes<T>::Word;
  using Item = T;
  static constexpr int team = 1, stride = 1, strip = kRegisters / 4, shift = Lanes<T>::bits - 8;
  static constexpr int64_t highest = Lanes<T>::highest;

  static LSDBS_INLINE Word zero() { return Word{}; }
  static LSDBS_INLINE int score(T x) { return x; }
  static LSDBS_INLINE Word zero_if(Word mask, Word x) { return mask ? zero() : x; }

  static LSDBS_INLINE Word slots(const int8_t* table, Word letters) {
    return Word(lookup(table, keys(Bytes(letters))));
  }

  // A copy, which no store can change, so that it may stay in a register.
  template <int size>
  struct Table {
    LSDBS_INLINE void load(const int8_t* given) { std::memcpy(row, given, size); }

    LSDBS_INLINE Word scores(Word letters) const {
      const Bytes codes = Bytes(letters);
      return Word(size == reads::kSlots ? lookup_16(row, codes) : lookup(row, keys(codes))) >>
             shift;
    }

    int8_t row[size];
  };

  static void lay_out(const uint8_t** reads, const int* lengths, int count, int width,
                      Word* words) {
    static_assert(reads::kWidthStep == kTileColumns && reads::kPad == kEnd);
    Sequence sequences[Lanes<T>::count];
    for (int k = 0; k < count; ++k) sequences[k] = {reads[k], lengths[k]};
    transpose(sequences, count, width, reinterpret_cast<T*>(words));
  }
};

// Cheap gaps let unrelated reads score above 127. So bytes count from -128, and saturate.
struct ReadBytes : ReadLanes<int8_t> {
  static constexpr int64_t highest = 255;

  static LSDBS_INLINE Word zero() { return Word{} + INT8_MIN; }
  static LSDBS_INLINE int score(int8_t x) { return x - INT8_MIN; }
  static LSDBS_INLINE Word zero_if(Word mask, Word x) { return mask ? zero() : x; }
  static LSDBS_INLINE Word cost(int64_t x) { return Word{} + int8_t(-x); }
  static LSDBS_INLINE Word add(Word a, Word b) { return Word(add_saturated_8(Bytes(a), Bytes(b))); }
  static LSDBS_INLINE Word sub(Word x, Word cost) { return add(x, cost); }
  static LSDBS_INLINE Word sub_floored(Word x, Word cost) { return add(x, cost); }
  static LSDBS_INLINE Word decay(Word x, Word cost, Word other) { return max(add(x, cost), other); }
  static LSDBS_INLINE Word decay_floored(Word x, Word c, Word other) { return decay(x, c, other); }
};

// Its own type, so that the linker cannot take another instruction set's copy of the templates.
struct LoneRead : reads::Scalar<1, false> {
  static constexpr int64_t highest = INT32_MAX;
};

template <class L>
constexpr ReadKernel kReads = {
    L::count,
    sizeof(typename L::Word),
    L::highest,
    [](const reads::Pass& pass) {
      reads::Cursor at{};
      reads::find<L>(pass, at);
    },
    [](const reads::Pass& pass) {
      typename reads::Traceback<L>::Progress progress;
      reads::Traceback<L>(pass, progress).run();
    },
};

constexpr ReadKernels kTable{kReads<ReadBytes>, kReads<ReadLanes<int16_t>>,
                             kReads<ReadLanes<int32_t>>, kReads<LoneRead>};

}  // namespace lsdbs::LSDBS_ISA

const lsdbs::ReadKernels lsdbs::ReadKernels::LSDBS_ISA = LSDBS_ISA::kTable;
