// The three instructions around the Newton-Raphson steps of a correctly rounded division.
//
// The reference's pseudo-code cannot be taken to the letter in three places, where no quotient would come out right:
// it scales a huge denominator up, it undoes the scaling by one factor whichever way that went, and it looks for
// overflow in the denominator. Each place is marked, and the tests hold the whole sequence to IEEE division.
#include <cmath>
#include <limits>

#include "gfx90a/lanewise.h"

namespace sim {
namespace {

template <class F>
struct Format {
  static constexpr bool kDouble = sizeof(F) == 8;
  static constexpr int kScale = kDouble ? 128 : 64;
  static constexpr int kHugeQuotient = kDouble ? 768 : 96;
  static constexpr int kTinyNumerator = kDouble ? 53 : 23;
  static constexpr int kUnderflow = kDouble ? -1075 : -150;

  /// With its bias.
  static int exponent(F a) { return static_cast<int>(toBits(std::abs(a)) >> (std::numeric_limits<F>::digits - 1)); }
  static bool isTiny(F a) { return std::abs(a) < std::numeric_limits<F>::min(); }
};

template <class F>
Flagged<F> scale(F value, F denominator, F numerator) {
  using T = Format<F>;
  const auto scaledIf = [&](bool condition, int by) { return condition ? std::ldexp(value, by) : value; };
  if (numerator == 0 || denominator == 0) return {std::numeric_limits<F>::quiet_NaN(), false};
  if (T::exponent(numerator) - T::exponent(denominator) >= T::kHugeQuotient) {
    return {scaledIf(value == denominator, T::kScale), true};
  }
  if (T::isTiny(denominator)) return {scaledIf(true, T::kScale), false};
  const bool tinyQuotient = T::isTiny(numerator / denominator);
  if (T::isTiny(1 / denominator)) {
    return {scaledIf(!tinyQuotient || value == denominator, -T::kScale), tinyQuotient};  // Down, not up.
  }
  if (tinyQuotient) return {scaledIf(value == numerator, T::kScale), true};
  return {scaledIf(T::exponent(numerator) <= T::kTinyNumerator, T::kScale), false};
}

/// The last step, scaled back before its one rounding. The size of the quotient tells which way.
template <class F>
F scaledFma(F a, F b, F quotient) {
  const int by = std::abs(quotient) >= 2 ? Format<F>::kScale : -Format<F>::kScale;
  const F result = std::ldexp(std::fma(a, b, quotient), by);
  if (std::abs(result) > std::numeric_limits<F>::min()) return result;
  // A denormal has fewer digits, so that was a second rounding.
  return static_cast<F>((static_cast<__float128>(a) * b + quotient) * std::ldexp(1.0, by));
}

template <class F>
void fusedStep(Wave& wave, const Instruction& instruction) {
  const Source<F> a(wave, instruction.operands[1]);
  const Source<F> b(wave, instruction.operands[2]);
  const Source<F> c(wave, instruction.operands[3]);
  const u64 scaled = wave.pair(Wave::kVcc);
  Result<F> result{};
  wave.forActiveLanes([&](int lane) {
    result.set(lane,
               (scaled >> lane & 1) != 0 ? scaledFma(a[lane], b[lane], c[lane]) : std::fma(a[lane], b[lane], c[lane]));
  });
  result.write(wave, instruction);
}

template <class F>
F fixUp(F quotient, F denominator, F numerator) {
  using T = Format<F>;
  constexpr F kInfinity = std::numeric_limits<F>::infinity();
  if (std::isnan(numerator)) return numerator + numerator;
  if (std::isnan(denominator)) return denominator + denominator;
  if ((denominator == 0 && numerator == 0) || (std::isinf(denominator) && std::isinf(numerator))) {
    return -std::numeric_limits<F>::quiet_NaN();
  }
  const F sign = std::signbit(denominator) == std::signbit(numerator) ? 1 : -1;
  if (denominator == 0 || std::isinf(numerator)) return sign * kInfinity;
  if (std::isinf(denominator) || numerator == 0) return sign * 0;
  if (T::exponent(numerator) - T::exponent(denominator) < T::kUnderflow) return sign * 0;
  if (!std::isfinite(quotient)) return sign * kInfinity;  // In the quotient, not the denominator.
  return std::copysign(quotient, sign);
}

template <class F>
void addForType(InstructionSet& set, const std::string& type) {
  set["v_div_scale_" + type] =
      activeLanewise([](F a, F denominator, F numerator) { return scale(a, denominator, numerator); });
  set["v_div_fmas_" + type] = fusedStep<F>;
  set["v_div_fixup_" + type] = set["v_div_fixup_" + type + " clamp"] =
      activeLanewise([](F a, F denominator, F numerator) { return fixUp(a, denominator, numerator); });
}

}  // namespace

void addDivision(InstructionSet& set) {
  addForType<float>(set, "f32");
  addForType<double>(set, "f64");
}

}  // namespace sim
