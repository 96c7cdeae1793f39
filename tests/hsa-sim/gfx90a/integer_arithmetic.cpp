// The vector unit's integer arithmetic and logic.
#include "gfx90a/bit_operations.h"
#include "gfx90a/lanewise.h"

namespace sim {
namespace {

u64 unsigned24(u32 a) { return a & 0xffffff; }
i64 signed24(i32 a) { return extractField(a, 0, 24); }
Flagged<u32> carrying(u64 wide) { return {static_cast<u32>(wide), wide >> 32 != 0}; }

/// The byte of `bytes` that a selector of v_perm_b32 names.
u32 permutedByte(u64 bytes, u32 selector) {
  if (selector < 8) return bytes >> 8 * selector & 0xff;
  if (selector < 12) return (bytes >> (16 * (selector - 8) + 15) & 1) * 0xff;
  return selector == 12 ? 0 : 0xff;
}

template <class T>
void addOrderings(InstructionSet& set, const std::string& type) {
  set["v_min_" + type] = lanewise([](T a, T b) { return std::min(a, b); });
  set["v_max_" + type] = lanewise([](T a, T b) { return std::max(a, b); });
  // The 16-bit forms of these leave the upper half of the register alone, where LLVM keeps nothing.
  set["v_min3_" + type] = lanewise([](T a, T b, T c) { return std::min(std::min(a, b), c); });
  set["v_max3_" + type] = lanewise([](T a, T b, T c) { return std::max(std::max(a, b), c); });
  set["v_med3_" + type] = lanewise([](T a, T b, T c) { return std::clamp(c, std::min(a, b), std::max(a, b)); });
}

template <class U>
void addShifts(InstructionSet& set, const std::string& width) {
  set["v_lshlrev_b" + width] = lanewise([](u32 count, U a) { return shiftLeft(a, count); });
  set["v_lshrrev_b" + width] = lanewise([](u32 count, U a) { return shiftRight(a, count); });
  set["v_ashrrev_i" + width] = lanewise([](u32 count, std::make_signed_t<U> a) { return shiftRight(a, count); });
}

template <class U>
void addSums(InstructionSet& set, const std::string& width) {
  using I = std::make_signed_t<U>;
  set["v_add_u" + width] = set["v_add_i" + width] = lanewise([](U a, U b) -> U { return a + b; });
  set["v_sub_u" + width] = set["v_sub_i" + width] = lanewise([](U a, U b) -> U { return a - b; });
  set["v_subrev_u" + width] = lanewise([](U a, U b) -> U { return b - a; });
  set["v_add_u" + width + " clamp"] = lanewise([](U a, U b) { return saturate<U>(i64{a} + b); });
  set["v_sub_u" + width + " clamp"] = lanewise([](U a, U b) { return saturate<U>(i64{a} - b); });
  set["v_subrev_u" + width + " clamp"] = lanewise([](U a, U b) { return saturate<U>(i64{b} - a); });
  set["v_add_i" + width + " clamp"] = lanewise([](I a, I b) { return saturate<I>(i64{a} + b); });
  set["v_sub_i" + width + " clamp"] = lanewise([](I a, I b) { return saturate<I>(i64{a} - b); });
}

void addCarries(InstructionSet& set) {
  set["v_add_co_u32"] = lanewise([](u32 a, u32 b) { return carrying(u64{a} + b); });
  set["v_sub_co_u32"] = lanewise([](u32 a, u32 b) { return carrying(u64{a} - b); });
  set["v_subrev_co_u32"] = lanewise([](u32 a, u32 b) { return carrying(u64{b} - a); });
  set["v_addc_co_u32"] = lanewise([](u32 a, u32 b, bool carry) { return carrying(u64{a} + b + u64{carry}); });
  set["v_subb_co_u32"] = lanewise([](u32 a, u32 b, bool borrow) { return carrying(u64{a} - b - u64{borrow}); });
  set["v_subbrev_co_u32"] = lanewise([](u32 a, u32 b, bool borrow) { return carrying(u64{b} - a - u64{borrow}); });
}

void addProducts(InstructionSet& set) {
  set["v_mul_lo_u32"] = lanewise([](u32 a, u32 b) { return a * b; });
  set["v_mul_hi_u32"] = lanewise([](u32 a, u32 b) -> u32 { return u64{a} * b >> 32; });
  set["v_mul_hi_i32"] = lanewise([](i32 a, i32 b) -> u32 { return i64{a} * b >> 32; });
  set["v_mul_u32_u24"] = lanewise([](u32 a, u32 b) -> u32 { return unsigned24(a) * unsigned24(b); });
  set["v_mul_i32_i24"] = lanewise([](i32 a, i32 b) -> u32 { return signed24(a) * signed24(b); });
  set["v_mul_hi_u32_u24"] = lanewise([](u32 a, u32 b) -> u32 { return unsigned24(a) * unsigned24(b) >> 32; });
  set["v_mul_hi_i32_i24"] = lanewise([](i32 a, i32 b) -> u32 { return signed24(a) * signed24(b) >> 32; });
  set["v_mad_u32_u24"] = lanewise([](u32 a, u32 b, u32 c) -> u32 { return unsigned24(a) * unsigned24(b) + c; });
  set["v_mad_i32_i24"] = lanewise([](i32 a, i32 b, i32 c) -> u32 { return signed24(a) * signed24(b) + c; });
  set["v_mad_u32_u16"] = lanewise([](u16 a, u16 b, u32 c) { return u32{a} * b + c; });
  set["v_mad_i32_i16"] = lanewise([](i16 a, i16 b, u32 c) -> u32 { return a * b + c; });
  set["v_mul_lo_u16"] = lanewise([](u16 a, u16 b) -> u16 { return u32{a} * b; });
  set["v_mad_legacy_u16"] = set["v_mad_legacy_i16"] = set["v_mad_u16"] = set["v_mad_i16"] =
      lanewise([](u16 a, u16 b, u16 c) -> u16 { return u32{a} * b + c; });
  set["v_mad_u64_u32"] = lanewise([](u32 a, u32 b, u64 c) {
    const u64 sum = u64{a} * b + c;
    return Flagged<u64>{sum, sum < c};
  });
  set["v_mad_i64_i32"] = lanewise([](i32 a, i32 b, i64 c) {
    const auto sum = static_cast<__int128>(i64{a} * b) + c;
    return Flagged<u64>{static_cast<u64>(sum), sum < 0};  // The flag is bit 64 of the sum.
  });
}

/// Sums of the products of packed integers, which LLVM finds in unrolled loops over bytes and shorts.
template <class T, u32 kBits>
Handler dotProduct() {
  return lanewise([](T a, T b, u32 sum) {
    for (u32 at = 0; at < 32; at += kBits) sum += extractField(a, at, kBits) * extractField(b, at, kBits);
    return sum;
  });
}

void addLogic(InstructionSet& set) {
  set["v_not_b32"] = lanewise([](u32 a) { return ~a; });
  set["v_and_b32"] = lanewise([](u32 a, u32 b) { return a & b; });
  set["v_or_b32"] = lanewise([](u32 a, u32 b) { return a | b; });
  set["v_xor_b32"] = lanewise([](u32 a, u32 b) { return a ^ b; });
  set["v_xnor_b32"] = lanewise([](u32 a, u32 b) { return ~(a ^ b); });
  set["v_or3_b32"] = lanewise([](u32 a, u32 b, u32 c) { return a | b | c; });
  set["v_and_or_b32"] = lanewise([](u32 a, u32 b, u32 c) { return (a & b) | c; });
  set["v_add3_u32"] = lanewise([](u32 a, u32 b, u32 c) { return a + b + c; });
  set["v_xad_u32"] = lanewise([](u32 a, u32 b, u32 c) { return (a ^ b) + c; });
  set["v_sad_u32"] = lanewise([](u32 a, u32 b, u32 c) { return std::max(a, b) - std::min(a, b) + c; });
  set["v_lshl_add_u32"] = lanewise([](u32 a, u32 count, u32 c) { return shiftLeft(a, count) + c; });
  set["v_lshl_or_b32"] = lanewise([](u32 a, u32 count, u32 c) { return shiftLeft(a, count) | c; });
  set["v_add_lshl_u32"] = lanewise([](u32 a, u32 b, u32 count) { return shiftLeft(a + b, count); });
}

void addBitFields(InstructionSet& set) {
  set["v_bfe_u32"] = lanewise([](u32 a, u32 offset, u32 width) { return extractField(a, offset, width % 32); });
  set["v_bfe_i32"] = lanewise([](i32 a, u32 offset, u32 width) { return extractField(a, offset, width % 32); });
  set["v_bfi_b32"] = lanewise([](u32 mask, u32 a, u32 b) { return (mask & a) | (~mask & b); });
  set["v_bfm_b32"] = lanewise([](u32 width, u32 offset) { return fieldMask<u32>(width, offset); });
  set["v_alignbit_b32"] = lanewise([](u32 a, u32 b, u32 bits) -> u32 { return (u64{a} << 32 | b) >> bits % 32; });
  set["v_alignbyte_b32"] = lanewise([](u32 a, u32 b, u32 bytes) -> u32 { return (u64{a} << 32 | b) >> bytes % 4 * 8; });
  set["v_bcnt_u32_b32"] = lanewise([](u32 a, u32 b) { return std::popcount(a) + b; });
  set["v_bfrev_b32"] = lanewise([](u32 a) { return reverseBits(a); });
  set["v_ffbl_b32"] = lanewise([](u32 a) { return firstOneFromLow(a); });
  set["v_ffbh_u32"] = lanewise([](u32 a) { return firstOneFromHigh(a); });
  set["v_ffbh_i32"] = lanewise([](i32 a) { return firstUnlikeSign(a); });
  set["v_cvt_pk_u16_u32"] =
      lanewise([](u32 a, u32 b) { return toBits(saturate<u16>(a)) | toBits(saturate<u16>(b)) << 16; });
  set["v_cvt_pk_i16_i32"] =
      lanewise([](i32 a, i32 b) { return toBits(saturate<i16>(a)) | toBits(saturate<i16>(b)) << 16; });
  set["v_perm_b32"] = lanewise([](u32 a, u32 b, u32 selectors) {
    u32 result = 0;
    for (u32 at = 0; at < 32; at += 8) result |= permutedByte(u64{a} << 32 | b, selectors >> at & 0xff) << at;
    return result;
  });
}

}  // namespace

void addIntegerArithmetic(InstructionSet& set) {
  addSums<u16>(set, "16");
  addSums<u32>(set, "32");
  addShifts<u16>(set, "16");
  addShifts<u32>(set, "32");
  addShifts<u64>(set, "64");
  addOrderings<i16>(set, "i16");
  addOrderings<u16>(set, "u16");
  addOrderings<i32>(set, "i32");
  addOrderings<u32>(set, "u32");
  addCarries(set);
  addProducts(set);
  addLogic(set);
  addBitFields(set);
  set["v_dot2_u32_u16"] = dotProduct<u32, 16>();
  set["v_dot2_i32_i16"] = set["v_dot2c_i32_i16"] = dotProduct<i32, 16>();
  set["v_dot4_u32_u8"] = dotProduct<u32, 8>();
  set["v_dot4_i32_i8"] = set["v_dot4c_i32_i8"] = dotProduct<i32, 8>();
}

}  // namespace sim
