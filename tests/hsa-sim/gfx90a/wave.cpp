#include "gfx90a/wave.h"

#include <immintrin.h>

namespace sim {
namespace {

template <class T>
void applySignModifiers(const Operand& operand, Lanes<T>& values) {
  constexpr T kSign = T{1} << (8 * sizeof(T) - 1);
  const T keep = operand.absolute ? ~kSign : ~T{0};
  const T flip = operand.negate ? kSign : 0;
  for (T& value : values) value = (value & keep) ^ flip;
}

u32 select(u32 value, Selection selection, bool signExtend) {
  const u32 atTop = value << (32 - selection.width - selection.shift);
  return signExtend ? static_cast<i32>(atTop) >> (32 - selection.width) : atTop >> (32 - selection.width);
}

}  // namespace

u64 Wave::scalar64(const Operand& operand, Widening widening) const {
  switch (operand.kind) {
    case Operand::Kind::Scalar: return pair(operand.index);
    case Operand::Kind::Real: return std::bit_cast<u64>(operand.real);
    case Operand::Kind::Literal: {
      const auto literal = static_cast<u32>(operand.integer);
      if (widening == Widening::HighHalf) return u64{literal} << 32;
      return widening == Widening::Sign ? i64{static_cast<i32>(literal)} : i64{literal};
    }
    default: return operand.integer;
  }
}

const Lanes<u32>& Wave::read(const Operand& operand, Lanes<u32>& spare) const {
  if (operand.kind != Operand::Kind::Vector) {
    spare.fill(scalar32(operand));
  } else if (operand.isModified()) {
    spare = vectors[operand.index];
  } else {
    return vectors[operand.index];
  }
  if (const Selection selection = operand.selection; selection.width != 32) {
    const bool signExtend = operand.signExtend;
    for (u32& value : spare) value = select(value, selection, signExtend);
  }
  if (operand.negate || operand.absolute) applySignModifiers(operand, spare);
  return spare;
}

const Lanes<u64>& Wave::read(const Operand& operand, Lanes<u64>& spare, Widening widening) const {
  if (operand.kind == Operand::Kind::Vector) {
    const Lanes<u32>& low = vectors[operand.index];
    const Lanes<u32>& high = vectors[operand.index + 1];
    for (int lane = 0; lane < kLanes; ++lane) spare[lane] = low[lane] | u64{high[lane]} << 32;
  } else {
    spare.fill(scalar64(operand, widening));
  }
  if (operand.negate || operand.absolute) applySignModifiers(operand, spare);
  return spare;
}

void Wave::write(u32 index, const Lanes<u32>& values) {
  Lanes<u32>& target = vectors[index];
  const u64 active = exec();
  if (active == ~u64{0}) {
    target = values;
    return;
  }
  const __m256i laneBitToSign = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
  for (int lane = 0; lane < kLanes; lane += 8) {
    const __m256i mask = _mm256_sllv_epi32(_mm256_set1_epi32(static_cast<int>(active >> lane)), laneBitToSign);
    auto* eight = reinterpret_cast<float*>(&target[lane]);
    _mm256_store_ps(
        eight, _mm256_blendv_ps(_mm256_load_ps(eight), _mm256_load_ps(reinterpret_cast<const float*>(&values[lane])),
                                _mm256_castsi256_ps(mask)));
  }
}

void Wave::write(const Instruction& instruction, const Lanes<u32>& values) {
  const Operand& target = instruction.operands[0];
  const auto [shift, width] = target.selection;
  if (width == 32) return write(target.index, values);

  const u32 kept = instruction.unused == Instruction::Unused::Preserve ? ~(((1U << width) - 1) << shift) : 0;
  const bool signExtend = instruction.unused == Instruction::Unused::SignExtend;
  Lanes<u32> merged;
  for (int lane = 0; lane < kLanes; ++lane) {
    merged[lane] = (vectors[target.index][lane] & kept) | select(values[lane], {0, width}, signExtend) << shift;
  }
  write(target.index, merged);
}

void Wave::write(const Instruction& instruction, const Lanes<u64>& values) {
  Lanes<u32> low;
  Lanes<u32> high;
  for (int lane = 0; lane < kLanes; ++lane) {
    low[lane] = static_cast<u32>(values[lane]);
    high[lane] = values[lane] >> 32;
  }
  write(instruction.operands[0].index, low);
  write(instruction.operands[0].index + 1, high);
}

void Wave::writeMask(const Operand& operand, const Lanes<uint8_t>& flags) {
  const auto half = [&](int lane) {
    const __m256i bytes = _mm256_load_si256(reinterpret_cast<const __m256i*>(&flags[lane]));
    return u64{static_cast<u32>(_mm256_movemask_epi8(_mm256_slli_epi32(bytes, 7)))} << lane;
  };
  setPair(operand.index, (half(0) | half(32)) & exec());
}

}  // namespace sim
