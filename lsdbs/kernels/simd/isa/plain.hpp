// Any processor: the compiler's own 16-byte vectors.
#pragma once

#include <cstdint>
#include <cstring>

namespace lsdbs::plain {

typedef uint8_t Bytes __attribute__((vector_size(16)));
constexpr int kRegisters = 16;

using Keys = Bytes;
inline Keys keys(Bytes codes) { return codes; }

inline Bytes lookup(const int8_t* table, Keys codes) {
  Bytes scores{};
  for (int k = 0; k < 16; ++k) scores[k] = table[codes[k]];
  return scores;
}

inline Bytes lookup_16(const int8_t* table, Bytes slots) {
  return lookup(table, slots & 15) & Bytes(slots < 16);
}

template <int count>
Bytes shift_up(Bytes x) {
  Bytes shifted{};
  for (int k = count; k < 16; ++k) shifted[k] = x[k - count];
  return shifted;
}

template <int count>
Bytes shift_in(Bytes x, Bytes below) {
  Bytes shifted = shift_up<count>(x);
  for (int k = 0; k < count; ++k) shifted[k] = below[16 - count + k];
  return shifted;
}

inline Bytes add_saturated_8(Bytes a, Bytes b) {
  typedef int8_t Signed __attribute__((vector_size(16)));
  const Bytes sum = a + b, extreme = Bytes(Signed(a) < 0) ^ 0x7f;
  return Signed((a ^ sum) & (b ^ sum)) < 0 ? extreme : sum;
}

inline Bytes sub_floored_8(Bytes a, Bytes b) { return (a > b ? a : b) - b; }

inline Bytes sub_floored_16(Bytes a, Bytes b) {
  typedef int16_t Shorts __attribute__((vector_size(16)));
  return Bytes((Shorts(a) > Shorts(b) ? Shorts(a) : Shorts(b)) - Shorts(b));
}

inline bool any(Bytes mask) {
  uint64_t halves[2];
  std::memcpy(halves, &mask, sizeof mask);
  return halves[0] | halves[1];
}

inline unsigned lanes_32(Bytes mask) {
  return (mask[0] & 1) | (mask[4] & 2) | (mask[8] & 4) | (mask[12] & 8);
}

}  // namespace lsdbs::plain
