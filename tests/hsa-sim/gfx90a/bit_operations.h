// Operations that the scalar and the vector unit share.
#pragma once

#include <algorithm>
#include <bit>
#include <limits>
#include <type_traits>

#include "gfx90a/instruction.h"

namespace sim {

template <class T>
inline constexpr u32 kWidth = 8 * sizeof(T);

template <class T>
T shiftLeft(T value, u32 count) {
  return static_cast<T>(value << count % kWidth<T>);
}

template <class T>
T shiftRight(T value, u32 count) {
  return static_cast<T>(value >> count % kWidth<T>);
}

/// Extends the field with its sign if T is signed.
template <class T>
T extractField(T value, u32 offset, u32 width) {
  if (width == 0) return 0;
  const u32 unused = kWidth<T> - std::min(width, kWidth<T>);
  return static_cast<T>(static_cast<std::make_unsigned_t<T>>(shiftRight(value, offset)) << unused) >> unused;
}

template <class T>
T fieldMask(u32 width, u32 offset) {
  return shiftLeft<T>(shiftLeft<T>(1, width) - 1, offset);
}

template <class T>
T reverseBits(T value) {
  T result = 0;
  for (u32 bit = 0; bit < kWidth<T>; ++bit) result = result << 1 | (value >> bit & 1);
  return result;
}

/// The searches give -1 if they find nothing.
template <class T>
i32 firstOneFromLow(T value) {
  return value == 0 ? -1 : std::countr_zero(value);
}

template <class T>
i32 firstOneFromHigh(T value) {
  return value == 0 ? -1 : std::countl_zero(value);
}

template <class T>
i32 firstUnlikeSign(T value) {
  return firstOneFromHigh(static_cast<std::make_unsigned_t<T>>(value < 0 ? ~value : value));
}

template <class T>
T saturate(i64 value) {
  return static_cast<T>(std::clamp<i64>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

}  // namespace sim
