#include "x86/reciprocals.h"

#include <emmintrin.h>

#include <bit>

namespace sunda::x86 {
namespace {

constexpr int kFractionBits = 23;
constexpr uint32_t kFraction = (1U << kFractionBits) - 1;
constexpr uint32_t kOne = 0x3f800000;

__m128i approximate(__m128i bits) { return _mm_castps_si128(_mm_rcp_ps(_mm_castsi128_ps(bits))); }

int32_t approximate(uint32_t bits) { return _mm_cvtsi128_si32(approximate(_mm_set1_epi32(static_cast<int>(bits)))); }

/// Tries every fraction. It takes a few milliseconds, and nothing less shows that the low bits never matter.
bool ignoresLowBits(int count) {
  for (uint32_t first = kOne; first <= kOne + kFraction; first += 1U << count) {
    const __m128i expected = _mm_set1_epi32(approximate(first));
    __m128i bits = _mm_add_epi32(_mm_set1_epi32(static_cast<int>(first)), _mm_set_epi32(3, 2, 1, 0));
    __m128i same = _mm_set1_epi32(-1);
    for (uint32_t i = 0; i < 1U << count; i += 4, bits = _mm_add_epi32(bits, _mm_set1_epi32(4))) {
      same = _mm_and_si128(same, _mm_cmpeq_epi32(approximate(bits), expected));
    }
    if (_mm_movemask_epi8(same) != 0xffff) return false;
  }
  return true;
}

/// Empty if the table would be unreasonably long, as under an emulator that divides exactly.
std::vector<int32_t> sample() {
  constexpr int kFewestIndexBits = 10;
  constexpr int kMostIndexBits = 17;
  std::vector<int32_t> table;
  for (int bits = kFewestIndexBits; bits <= kMostIndexBits && table.empty(); bits++) {
    if (!ignoresLowBits(kFractionBits - bits)) continue;
    for (uint32_t i = 0; i < 1U << bits; i++) table.push_back(approximate(kOne + (i << (kFractionBits - bits))));
  }
  return table;
}

}  // namespace

const std::vector<int32_t>& reciprocals() {
  static const auto& table = *new std::vector(sample());
  return table;
}

Value* reciprocalOf(Values& values, Value* bits) {
  // A subnormal number counts as zero.
  if (bits->isConstant() || bits->greatest() <= kFraction)
    return values.intOf(approximate(static_cast<uint32_t>(bits->ones)));
  const bool inTable = (bits->ones & ~kFraction) == kOne && (bits->greatest() & ~kFraction) == kOne;
  if (!inTable || reciprocals().empty()) return values.add(Op::Unknown, Type::Int);
  const int unused = kFractionBits - std::countr_zero(reciprocals().size());
  return values.add(Op::Reciprocal, Type::Int, {values.with(Op::Ushr, values.with(Op::And, bits, kFraction), unused)});
}

}  // namespace sunda::x86
