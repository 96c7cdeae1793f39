// Functions of three words, compiled both for the host and for gfx90a. Between them they make LLVM use the
// instructions that it uses for Java's arithmetic. None has undefined behaviour, whatever the words are.
#pragma once

namespace operations {
namespace {

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long;
using i8 = signed char;
using i16 = short;
using i32 = int;
using i64 = long;

inline float f(u64 word) { return __builtin_bit_cast(float, u32(word)); }
inline double d(u64 word) { return __builtin_bit_cast(double, word); }
// All NaNs are alike, as in Java.
inline u64 bits(float x) { return __builtin_isnan(x) ? 1 : __builtin_bit_cast(u32, x); }
inline u64 bits(double x) { return __builtin_isnan(x) ? 1 : __builtin_bit_cast(u64, x); }
inline u64 both(u32 high, u32 low) { return u64(high) << 32 | low; }

template <class T>
T least(T a, T b) {
  return a < b ? a : b;
}

template <class T>
T greatest(T a, T b) {
  return a > b ? a : b;
}

template <class T>
u64 compared(T a, T b) {
  return (a < b) | (a <= b) << 1 | (a == b) << 2 | (a != b) << 3 | (a > b) << 4 | !(a >= b) << 5;
}

template <class I, class F>
I truncated(F x) {
  constexpr I kMin = I(u64(1) << (8 * sizeof(I) - 1));
  return __builtin_isnan(x) ? 0 : x <= F(kMin) ? kMin : x >= -F(kMin) ? ~kMin : I(x);
}

inline u64 chosen(u32 key, u64 b) {
  switch (key % 11) {
    case 0: return b + 3;
    case 1: return b * b;
    case 2: return b >> 9;
    case 5: return ~b;
    case 9: return b % 1000;
    default: return key;
  }
}

inline u64 collatz(u64 n) {
  u32 steps = 0;
  for (; n > 1 && steps < 200; ++steps) n = n % 2 == 0 ? n / 2 : 3 * n + 1;
  return n + steps;
}

/// A small array stays in registers, which are then indexed; a larger one goes to memory.
template <class T, int kLength>
u64 shuffled(u64 a, u64 b, u64 c) {
  T cells[kLength];
  for (int i = 0; i < kLength; ++i) cells[i] = T(a * i + b);
  cells[b % kLength] = T(c);
  return u64(cells[c % kLength]) + u64(cells[a % kLength]);
}

__attribute__((noinline)) inline u64 recursive(u32 depth, const u64* callers) {
  u64 own[3] = {callers[0] + depth, callers[1] * 3, callers[2] ^ callers[0]};
  if (depth < 2) return own[callers[1] % 3];
  return recursive(depth - 1, own) * 31 + recursive(depth - 2, own);
}

inline u64 calls(u64 a, u64 b, u64 c) {
  const u64 first[3] = {a, b, c};
  return recursive(a % 7, first);
}

using Floats = float __attribute__((vector_size(8)));
using Shorts = u16 __attribute__((vector_size(8)));

inline u64 packedFloats(u64 a, u64 b, u64 c) {
  const auto x = __builtin_bit_cast(Floats, a);
  const auto y = __builtin_bit_cast(Floats, b);
  const Floats z = (x * Floats{y[1], y[0]} - f(c)) * 2.0F + Floats{1.5F, -3.0F};
  return both(bits(z[0]), bits(z[1]));
}

inline u64 packedShorts(u64 a, u64 b, u64 c) {
  const auto x = __builtin_bit_cast(Shorts, a);
  const auto y = __builtin_bit_cast(Shorts, b);
  return __builtin_bit_cast(u64, ((x * y + u16(c)) >> 3) - (x << (y & 15)) + 7 + __builtin_elementwise_min(x, y));
}

}  // namespace
}  // namespace operations

// clang-format off
#define SUNDA_EXERCISES(X)                                                                                            \
  X(sums32, both(u32(a) + u32(b) + u32(c), u32(a) - u32(b) - 1000))                                                    \
  X(sums64, (a + b - c) ^ (a - 0x123456789) ^ (0xfffffff0 + b))                                                        \
  X(products32, both(u32(a) * u32(b) + u32(c), i64(i32(a)) * i32(b) >> 32))                                            \
  X(products64, a * b + c)                                                                                             \
  X(wideProducts, (u64(i64(i32(a)) * i32(b)) + c) ^ (u64(u32(a)) * u32(b) + c))                                        \
  X(highProducts, u64(__int128(i64(a)) * i64(b) >> 64) + u64((unsigned __int128)(a) * c >> 64))                        \
  X(narrowProducts, both(i8(a >> 8) * i16(b >> 16) + i16(c), u32(u16(a)) * u8(b >> 24)))                               \
  X(narrowSums, both(u16(u32(u16(a)) * u16(b) + u16(c)), i8(u8(a) + (u8(b) >> 3)) + (i16(c) >> 2)))                    \
  X(quotient32, i32(b) == 0 || i32(b) == -1 ? 0 : both(i32(a) / i32(b), i32(a) % i32(b)))                              \
  X(unsignedQuotient32, u32(b) == 0 ? 0 : both(u32(a) / u32(b), u32(c) % u32(b)))                                      \
  X(quotient16, i16(b) == 0 || i16(b) == -1 ? 0 : both(i16(a) / i16(b), u8(c) % (u8(b) | 1)))                         \
  X(quotient64, b == 0 || i64(b) == -1 ? 0 : u64(i64(a) / i64(b)) ^ u64(i64(c) % i64(b)))                              \
  X(unsignedQuotient64, b == 0 ? 0 : a / b + c % b)                                                                    \
  X(constantQuotients, u64(i64(a) / 7) + u64(i32(b) % 1000) + u64(i64(c) % 1000000007))                                \
  X(shifts32, both((u32(a) << b % 32) + u32(c), (u32(a) >> b % 32) ^ (i32(c) >> b % 32)))                              \
  X(shifts64, (a << b % 64) ^ (a >> c % 64) ^ u64(i64(c) >> b % 64))                                                   \
  X(rotations, __builtin_rotateleft64(a, b) + __builtin_rotateright32(c, b))                                           \
  X(logic, ((a & b) | (~a & c)) + (a ^ ~b) + (a | b | c) + ~(b & c) + (a & ~(u64(1) << 40)))                           \
  X(fields, both(i32(u32(a) << 5) >> 20, (u32(b) >> 7 & 0x1ff) | (u32(c) & ((1U << a % 32) - 1))))                     \
  X(bitCounts, both(__builtin_popcountl(a) + __builtin_popcount(b), __builtin_clzg(a, 64) << 8 | __builtin_ctzg(c, 64))) \
  X(bitCounts32, both(__builtin_clzg(u32(a), 32), __builtin_ctzg(u32(b), 32)))                                         \
  X(reversals, __builtin_bswap64(a) ^ __builtin_bitreverse64(b) ^ __builtin_bswap16(c))                                \
  X(orderings32, both(least<i32>(least<i32>(a, b), c), greatest<u32>(a, b) + least<i32>(greatest<i32>(c, -5), 255)))   \
  X(orderings64, u64(least<i64>(a, b)) ^ greatest(b, c) ^ (i64(c) < 0 ? -c : c))                                       \
  X(saturation, both(__builtin_elementwise_add_sat(i32(a), i32(b)), __builtin_elementwise_sub_sat(u32(a), u32(c))))    \
  X(integerComparisons, compared<i32>(a, b) | compared<u32>(a, c) << 8 | compared<i64>(a, b) << 16 |                   \
                        compared(b, c) << 24 | compared<i16>(a, b) << 32 | compared<i32>(a, -3000) << 40)              \
  X(floatComparisons, compared(f(a), f(b)) | compared(d(a), d(b)) << 8 | compared(d(c), 0.75) << 16)                   \
  X(classes, __builtin_isinf(d(a)) | __builtin_isnormal(f(b)) << 1 | __builtin_issubnormal(d(c)) << 2)                 \
  X(floats, both(bits(f(a) * f(b) - f(c)), bits(__builtin_fmaf(-f(a), __builtin_fabsf(f(b)), 0.3F))))                  \
  X(doubles, bits(d(a) * d(b) - __builtin_fabs(d(c))) ^ bits(__builtin_fma(d(a), 5.0, -d(b))) ^ bits(d(c) * 0.1))      \
  X(floatQuotient, bits(f(a) / f(b)))                                                                                  \
  X(doubleQuotient, bits(d(a) / d(b)))                                                                                 \
  X(reciprocals, bits(1 / d(a)) ^ bits(1 / f(b)))                                                                      \
  X(roots, bits(__builtin_sqrt(d(a))) ^ bits(__builtin_sqrtf(f(b))))                                                   \
  X(roundings, bits(__builtin_floor(d(a))) ^ bits(__builtin_ceil(d(b))) ^ bits(__builtin_rint(d(c))) ^                 \
               both(bits(__builtin_truncf(f(a))), bits(__builtin_rintf(f(b)))))                                        \
  X(scalings, bits(__builtin_ldexp(d(a), i16(b))) ^ bits(__builtin_copysign(d(b), d(c))))                              \
  X(floatOrderings, bits(__builtin_fmin(d(a) + 0.0, d(b) + 0.0)) ^ bits(__builtin_fmaxf(f(a) + 0.0F, f(c) + 0.0F)))    \
  X(toFloat, both(bits(float(i32(a))) ^ bits(float(i64(b))), bits(float(d(c))) ^ bits(float(u8(a >> 8)))))             \
  X(toDouble, bits(double(i32(a))) ^ bits(double(i64(b))) ^ bits(double(f(c))) ^ bits(double(c)))                      \
  X(toInt, both(truncated<i32>(f(a)), truncated<i32>(d(b))))                                                           \
  X(toLong, u64(truncated<i64>(f(a)) ^ truncated<i64>(d(b))))                                                          \
  X(switches, chosen(a, b))                                                                                            \
  X(loops, collatz(a % 5000))                                                                                          \
  X(indexedRegisters, (shuffled<u32, 24>(a, b, c)))                                                                    \
  X(privateBytes, (shuffled<i8, 99>(a, b, c)))                                                                         \
  X(privateLongs, (shuffled<u64, 70>(a, b, c)))                                                                        \
  X(recursion, calls(a, b, c))                                                                                         \
  X(floatPairs, packedFloats(a, b, c))                                                                                 \
  X(shortPairs, packedShorts(a, b, c))
// clang-format on
