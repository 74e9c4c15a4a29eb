// 64-bit Arm.
#pragma once

#include <arm_neon.h>

namespace lsdbs::neon {

using Bytes = uint8x16_t;
constexpr int kRegisters = 32;

using Keys = Bytes;
inline Keys keys(Bytes codes) { return codes; }

inline Bytes lookup(const int8_t* table, Keys codes) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(table);
  return vqtbl2q_u8({{vld1q_u8(bytes), vld1q_u8(bytes + 16)}}, codes);
}

inline Bytes lookup_16(const int8_t* table, Bytes slots) {
  return vqtbl1q_u8(vld1q_u8(reinterpret_cast<const uint8_t*>(table)), slots);
}

template <int count>
Bytes shift_up(Bytes x) {
  return vextq_u8(vdupq_n_u8(0), x, 16 - count);
}

template <int count>
Bytes shift_in(Bytes x, Bytes below) {
  return vextq_u8(below, x, 16 - count);
}

inline Bytes add_saturated_8(Bytes a, Bytes b) {
  return vreinterpretq_u8_s8(vqaddq_s8(vreinterpretq_s8_u8(a), vreinterpretq_s8_u8(b)));
}

inline Bytes sub_floored_8(Bytes a, Bytes b) { return vqsubq_u8(a, b); }

inline Bytes sub_floored_16(Bytes a, Bytes b) {
  return vreinterpretq_u8_u16(vqsubq_u16(vreinterpretq_u16_u8(a), vreinterpretq_u16_u8(b)));
}

inline bool any(Bytes mask) { return vmaxvq_u8(mask); }

inline unsigned lanes_32(Bytes mask) {
  return vaddvq_u32(vandq_u32(vreinterpretq_u32_u8(mask), uint32x4_t{1, 2, 4, 8}));
}

}  // namespace lsdbs::neon
