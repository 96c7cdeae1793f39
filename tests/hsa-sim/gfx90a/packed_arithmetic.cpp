// Arithmetic on two floats in a pair of registers, or on two shorts in one.
#include <cmath>

#include "gfx90a/bit_operations.h"
#include "gfx90a/lanewise.h"

namespace sim {
namespace {

/// The source numbered `index`, narrowed to the half that feeds the low or the high result.
template <class T>
Operand halfOf(const Instruction& instruction, size_t index, bool forHigh) {
  Operand operand = instruction.operands[1 + index];
  const bool upper = ((forHigh ? instruction.selectHigh : instruction.selectLow) >> index & 1) != 0;
  operand.negate = ((forHigh ? instruction.negateHigh : instruction.negateLow) >> index & 1) != 0;
  if constexpr (sizeof(T) == 2) {
    operand.selection = {static_cast<uint8_t>(upper ? 16 : 0), 16};
  } else if (upper && operand.count == 2) {
    ++operand.index;
  } else if (upper) {
    // A constant is 32 bits wide, and extended as an integer.
    operand.integer = operand.kind == Operand::Kind::Integer && operand.integer < 0 ? -1 : 0;
    operand.kind = Operand::Kind::Integer;
  }
  return operand;
}

template <class Function, class R, class... Parameters>
Lanes<u32> evaluate(R (Function::*)(Parameters...) const, const Wave& wave, const Instruction& instruction, bool high) {
  const auto overLanes = [](const Source<Parameters>&... sources) {
    Lanes<u32> result;
    for (int lane = 0; lane < kLanes; ++lane) result[lane] = toBits(Function()(sources[lane]...));
    return result;
  };
  return [&]<size_t... kIndex>(std::index_sequence<kIndex...>) {
    return overLanes(Source<Parameters>(wave, halfOf<Parameters>(instruction, kIndex, high))...);
  }(std::index_sequence_for<Parameters...>());
}

template <class Function>
Handler packed(Function) {
  return [](Wave& wave, const Instruction& instruction) {
    Lanes<u32> low = evaluate(&Function::operator(), wave, instruction, false);
    const Lanes<u32> high = evaluate(&Function::operator(), wave, instruction, true);
    const Operand& target = instruction.operands[0];
    if (target.count == 2) {
      wave.write(target.index + 1, high);
    } else {
      for (int lane = 0; lane < kLanes; ++lane) low[lane] |= high[lane] << 16;
    }
    wave.write(target.index, low);
  };
}

/// Unlike the others, this takes each half of its result from a source of its own.
void move(Wave& wave, const Instruction& instruction) {
  Lanes<u32> spare;
  const Lanes<u32> low = wave.read(halfOf<u32>(instruction, 0, false), spare);
  const Lanes<u32> high = wave.read(halfOf<u32>(instruction, 1, false), spare);
  wave.write(instruction.operands[0].index, low);
  wave.write(instruction.operands[0].index + 1, high);
}

}  // namespace

void addPackedArithmetic(InstructionSet& set) {
  set["v_pk_mov_b32"] = move;
  set["v_pk_add_f32"] = packed([](float a, float b) { return a + b; });
  set["v_pk_mul_f32"] = packed([](float a, float b) { return a * b; });
  set["v_pk_fma_f32"] = packed([](float a, float b, float c) { return std::fma(a, b, c); });

  set["v_pk_add_u16"] = set["v_pk_add_i16"] = packed([](u16 a, u16 b) -> u16 { return a + b; });
  set["v_pk_sub_u16"] = set["v_pk_sub_i16"] = packed([](u16 a, u16 b) -> u16 { return a - b; });
  set["v_pk_add_u16 clamp"] = packed([](u16 a, u16 b) { return saturate<u16>(a + b); });
  set["v_pk_sub_u16 clamp"] = packed([](u16 a, u16 b) { return saturate<u16>(a - b); });
  set["v_pk_add_i16 clamp"] = packed([](i16 a, i16 b) { return saturate<i16>(a + b); });
  set["v_pk_sub_i16 clamp"] = packed([](i16 a, i16 b) { return saturate<i16>(a - b); });
  set["v_pk_mul_lo_u16"] = packed([](u16 a, u16 b) -> u16 { return u32{a} * b; });
  set["v_pk_mad_u16"] = set["v_pk_mad_i16"] = packed([](u16 a, u16 b, u16 c) -> u16 { return u32{a} * b + c; });
  set["v_pk_lshlrev_b16"] = packed([](u16 count, u16 a) { return shiftLeft(a, count); });
  set["v_pk_lshrrev_b16"] = packed([](u16 count, u16 a) { return shiftRight(a, count); });
  set["v_pk_ashrrev_i16"] = packed([](u16 count, i16 a) { return shiftRight(a, count); });
  set["v_pk_min_i16"] = packed([](i16 a, i16 b) { return std::min(a, b); });
  set["v_pk_max_i16"] = packed([](i16 a, i16 b) { return std::max(a, b); });
  set["v_pk_min_u16"] = packed([](u16 a, u16 b) { return std::min(a, b); });
  set["v_pk_max_u16"] = packed([](u16 a, u16 b) { return std::max(a, b); });
}

}  // namespace sim
