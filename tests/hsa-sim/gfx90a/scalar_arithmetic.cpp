// The scalar unit's arithmetic, logic and comparisons.
#include <functional>

#include "gfx90a/bit_operations.h"
#include "gfx90a/lanewise.h"

namespace sim {
namespace {

/// The condition code, as a parameter of a function that reads or sets it.
using Scc = bool&;

template <class T>
T source(Wave& wave, const Operand& operand) {
  if constexpr (std::is_same_v<T, Scc>) {
    return wave.scc;
  } else if constexpr (sizeof(T) == 8) {
    return static_cast<T>(wave.scalar64(operand, kWidening<T>));
  } else {
    return static_cast<T>(wave.scalar32(operand));
  }
}

template <class T>
void store(Wave& wave, const Operand& target, T value) {
  if constexpr (sizeof(T) == 8) {
    wave.setPair(target.index, value);
  } else {
    wave.scalars[target.index] = value;
  }
}

/// Calls the function with the operands from `first` on.
template <class Function, class R, class... Parameters>
R call(R (Function::*)(Parameters...) const, Wave& wave, const Operand* first) {
  return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return Function()(source<Parameters>(wave, first[kIndex])...);
  }(std::index_sequence_for<Parameters...>());
}

/// Sources start at the operand `kFirst`, which is zero if the destination is one of them.
template <size_t kFirst = 1, class Function>
Handler plain(Function) {
  return [](Wave& wave, const Instruction& instruction) {
    store(wave, instruction.operands[0], call(&Function::operator(), wave, &instruction.operands[kFirst]));
  };
}

/// Sets the condition code if the result is not zero.
template <class Function>
Handler tested(Function) {
  return [](Wave& wave, const Instruction& instruction) {
    const auto result = call(&Function::operator(), wave, &instruction.operands[1]);
    store(wave, instruction.operands[0], result);
    wave.scc = result != 0;
  };
}

template <class Function>
Handler condition(Function) {
  return [](Wave& wave, const Instruction& instruction) {
    wave.scc = call(&Function::operator(), wave, instruction.operands.data());
  };
}

template <class Function>
void addLogic(InstructionSet& set, const std::string& name, Function) {
  set["s_" + name + "_b32"] = tested([](u32 a, u32 b) { return Function()(a, b); });
  set["s_" + name + "_b64"] = tested([](u64 a, u64 b) { return Function()(a, b); });
  set["s_" + name + "_saveexec_b64"] = [](Wave& wave, const Instruction& instruction) {
    const u64 before = wave.exec();
    const u64 after = Function()(wave.scalar64(instruction.operands[1]), before);
    wave.setPair(instruction.operands[0].index, before);
    wave.setPair(Wave::kExec, after);
    wave.scc = after != 0;
  };
}

template <class Compare>
void addComparison(InstructionSet& set, const std::string& name, Compare) {
  set["s_cmp_" + name + "_i32"] = condition([](i32 a, i32 b) { return Compare()(a, b); });
  set["s_cmp_" + name + "_u32"] = condition([](u32 a, u32 b) { return Compare()(a, b); });
  set["s_cmpk_" + name + "_i32"] = condition([](i32 a, i16 b) { return Compare()(a, i32{b}); });
  set["s_cmpk_" + name + "_u32"] = condition([](u32 a, u16 b) { return Compare()(a, u32{b}); });
}

u32 carrying(u64 wide, Scc scc) {
  scc = wide >> 32 != 0;
  return static_cast<u32>(wide);
}

i32 overflowing(i64 wide, Scc scc) {
  scc = wide != static_cast<i32>(wide);
  return static_cast<i32>(wide);
}

template <class U>
void addBitOperations(InstructionSet& set, const std::string& width) {
  using I = std::make_signed_t<U>;
  set["s_mov_b" + width] = plain([](U a) { return a; });
  set["s_cmov_b" + width] = plain<0>([](U old, U a, Scc scc) { return scc ? a : old; });
  set["s_cselect_b" + width] = plain([](U a, U b, Scc scc) { return scc ? a : b; });
  set["s_not_b" + width] = tested([](U a) { return ~a; });
  set["s_lshl_b" + width] = tested([](U a, u32 count) { return shiftLeft(a, count); });
  set["s_lshr_b" + width] = tested([](U a, u32 count) { return shiftRight(a, count); });
  set["s_ashr_i" + width] = tested([](I a, u32 count) { return shiftRight(a, count); });
  set["s_bfe_u" + width] = tested([](U a, u32 field) { return extractField(a, field, field >> 16 & 127); });
  set["s_bfe_i" + width] = tested([](I a, u32 field) { return extractField(a, field, field >> 16 & 127); });
  set["s_bfm_b" + width] = plain([](u32 bits, u32 offset) { return fieldMask<U>(bits, offset); });
  set["s_brev_b" + width] = plain([](U a) { return reverseBits(a); });
  set["s_bcnt0_i32_b" + width] = tested([](U a) { return std::popcount(~a); });
  set["s_bcnt1_i32_b" + width] = tested([](U a) { return std::popcount(a); });
  set["s_ff0_i32_b" + width] = plain([](U a) { return firstOneFromLow(~a); });
  set["s_ff1_i32_b" + width] = plain([](U a) { return firstOneFromLow(a); });
  set["s_flbit_i32_b" + width] = plain([](U a) { return firstOneFromHigh(a); });
  set["s_bitset0_b" + width] = plain<0>([](U old, u32 bit) { return old & ~shiftLeft<U>(1, bit); });
  set["s_bitset1_b" + width] = plain<0>([](U old, u32 bit) { return old | shiftLeft<U>(1, bit); });
  set["s_bitcmp0_b" + width] = condition([](U a, u32 bit) { return (shiftRight(a, bit) & 1) == 0; });
  set["s_bitcmp1_b" + width] = condition([](U a, u32 bit) { return (shiftRight(a, bit) & 1) == 1; });
}

void addArithmetic(InstructionSet& set) {
  set["s_add_u32"] = plain([](u32 a, u32 b, Scc scc) { return carrying(u64{a} + b, scc); });
  set["s_sub_u32"] = plain([](u32 a, u32 b, Scc scc) { return carrying(u64{a} - b, scc); });
  set["s_addc_u32"] = plain([](u32 a, u32 b, Scc scc) { return carrying(u64{a} + b + u64{scc}, scc); });
  set["s_subb_u32"] = plain([](u32 a, u32 b, Scc scc) { return carrying(u64{a} - b - u64{scc}, scc); });
  set["s_add_i32"] = plain([](i32 a, i32 b, Scc scc) { return overflowing(i64{a} + b, scc); });
  set["s_sub_i32"] = plain([](i32 a, i32 b, Scc scc) { return overflowing(i64{a} - b, scc); });
  set["s_lshl1_add_u32"] = plain([](u32 a, u32 b, Scc scc) { return carrying((u64{a} << 1) + b, scc); });
  set["s_lshl2_add_u32"] = plain([](u32 a, u32 b, Scc scc) { return carrying((u64{a} << 2) + b, scc); });
  set["s_lshl3_add_u32"] = plain([](u32 a, u32 b, Scc scc) { return carrying((u64{a} << 3) + b, scc); });
  set["s_lshl4_add_u32"] = plain([](u32 a, u32 b, Scc scc) { return carrying((u64{a} << 4) + b, scc); });
  set["s_mul_i32"] = plain([](u32 a, u32 b) { return a * b; });
  set["s_mul_hi_u32"] = plain([](u32 a, u32 b) { return static_cast<u32>(u64{a} * b >> 32); });
  set["s_mul_hi_i32"] = plain([](i32 a, i32 b) { return static_cast<i32>(i64{a} * b >> 32); });
  set["s_abs_i32"] = tested([](i32 a) { return static_cast<u32>(std::abs(i64{a})); });
  set["s_min_i32"] = plain([](i32 a, i32 b, Scc scc) { return (scc = a < b) ? a : b; });
  set["s_min_u32"] = plain([](u32 a, u32 b, Scc scc) { return (scc = a < b) ? a : b; });
  set["s_max_i32"] = plain([](i32 a, i32 b, Scc scc) { return (scc = a > b) ? a : b; });
  set["s_max_u32"] = plain([](u32 a, u32 b, Scc scc) { return (scc = a > b) ? a : b; });

  set["s_movk_i32"] = plain([](i16 constant) { return i32{constant}; });
  set["s_addk_i32"] = plain<0>([](i32 old, i16 constant, Scc scc) { return overflowing(i64{old} + constant, scc); });
  set["s_mulk_i32"] = plain<0>([](i32 old, i16 constant) { return static_cast<i32>(i64{old} * constant); });

  set["s_sext_i32_i8"] = plain([](i32 a) { return extractField(a, 0, 8); });
  set["s_sext_i32_i16"] = plain([](i16 a) { return i32{a}; });
  set["s_flbit_i32"] = plain([](i32 a) { return firstUnlikeSign(a); });
  set["s_flbit_i32_i64"] = plain([](i64 a) { return firstUnlikeSign(a); });
  set["s_pack_ll_b32_b16"] = plain([](u32 a, u32 b) { return (a & 0xffff) | b << 16; });
  set["s_pack_lh_b32_b16"] = plain([](u32 a, u32 b) { return (a & 0xffff) | (b & 0xffff0000); });
  set["s_pack_hh_b32_b16"] = plain([](u32 a, u32 b) { return a >> 16 | (b & 0xffff0000); });
}

}  // namespace

void addScalarArithmetic(InstructionSet& set) {
  addArithmetic(set);
  addBitOperations<u32>(set, "32");
  addBitOperations<u64>(set, "64");

  addLogic(set, "and", std::bit_and());
  addLogic(set, "or", std::bit_or());
  addLogic(set, "xor", std::bit_xor());
  addLogic(set, "andn2", [](auto a, auto b) { return a & ~b; });
  addLogic(set, "orn2", [](auto a, auto b) { return a | ~b; });
  addLogic(set, "nand", [](auto a, auto b) { return ~(a & b); });
  addLogic(set, "nor", [](auto a, auto b) { return ~(a | b); });
  addLogic(set, "xnor", [](auto a, auto b) { return ~(a ^ b); });

  addComparison(set, "eq", std::equal_to());
  addComparison(set, "lg", std::not_equal_to());
  addComparison(set, "lt", std::less());
  addComparison(set, "le", std::less_equal());
  addComparison(set, "gt", std::greater());
  addComparison(set, "ge", std::greater_equal());
  set["s_cmp_eq_u64"] = condition([](u64 a, u64 b) { return a == b; });
  set["s_cmp_lg_u64"] = condition([](u64 a, u64 b) { return a != b; });
}

}  // namespace sim
