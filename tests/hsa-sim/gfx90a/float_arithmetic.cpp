// The vector unit's floating-point arithmetic and conversions, in IEEE mode with denormals and rounding to nearest.
#include <cmath>
#include <limits>

#include "gfx90a/lanewise.h"

namespace sim {
namespace {

template <class F>
constexpr BitsOf<F> kQuietBit = BitsOf<F>{1} << (std::numeric_limits<F>::digits - 2);

template <class F>
bool isSignalling(F a) {
  return std::isnan(a) && (toBits(a) & kQuietBit<F>) == 0;
}

/// A quiet NaN loses against a number, a signalling one wins, and -0 is less than +0.
template <bool kGreater, class F>
F extreme(F a, F b) {
  if (isSignalling(a) || isSignalling(b)) return fromBits<F>(toBits(isSignalling(a) ? a : b) | kQuietBit<F>);
  if (std::isnan(a)) return b;
  if (std::isnan(b)) return a;
  const bool aIsLess = a == b ? std::signbit(a) : a < b;
  return aIsLess == kGreater ? b : a;
}

template <class F>
F median(F a, F b, F c) {
  if (std::isnan(a) || std::isnan(b) || std::isnan(c)) return extreme<false>(extreme<false>(a, b), c);
  return extreme<true>(extreme<false>(a, b), extreme<false>(extreme<true>(a, b), c));
}

/// Some instructions ignore the mode, and treat denormals as zero.
float flushed(float a) { return std::abs(a) < std::numeric_limits<float>::min() ? std::copysign(0.0F, a) : a; }

template <class I, class F>
I saturatingCast(F a) {
  constexpr I kMin = std::numeric_limits<I>::min();
  constexpr I kMax = std::numeric_limits<I>::max();
  if (std::isnan(a)) return 0;
  return a <= static_cast<F>(kMin) ? kMin : a >= static_cast<F>(kMax) ? kMax : static_cast<I>(a);
}

template <class F>
u32 classBit(F a) {
  const bool negative = std::signbit(a);
  switch (std::fpclassify(a)) {
    case FP_NAN: return isSignalling(a) ? 0 : 1;
    case FP_INFINITE: return negative ? 2 : 9;
    case FP_NORMAL: return negative ? 3 : 8;
    case FP_SUBNORMAL: return negative ? 4 : 7;
    default: return negative ? 5 : 6;
  }
}

/// The handlers of floating-point results all honour the clamp modifier.
class Clampable {
 public:
  explicit Clampable(InstructionSet& set) : set_(set) {}
  void operator()(const std::string& name, Handler handler) const { set_[name] = set_[name + " clamp"] = handler; }

 private:
  InstructionSet& set_;
};

template <class F>
void addForType(InstructionSet& set, const std::string& type) {
  const Clampable add(set);
  const Handler fused = lanewise([](F a, F b, F c) { return std::fma(a, b, c); });
  add("v_fma_" + type, fused);
  add("v_fmac_" + type, fused);
  add("v_add_" + type, lanewise([](F a, F b) { return a + b; }));
  add("v_mul_" + type, lanewise([](F a, F b) { return a * b; }));
  add("v_min_" + type, activeLanewise([](F a, F b) { return extreme<false>(a, b); }));
  add("v_max_" + type, activeLanewise([](F a, F b) { return extreme<true>(a, b); }));
  add("v_trunc_" + type, lanewise([](F a) { return std::trunc(a); }));
  add("v_floor_" + type, lanewise([](F a) { return std::floor(a); }));
  add("v_ceil_" + type, lanewise([](F a) { return std::ceil(a); }));
  add("v_rndne_" + type, lanewise([](F a) { return std::nearbyint(a); }));
  add("v_fract_" + type,
      lanewise([](F a) { return std::min(a - std::floor(a), 1 - std::numeric_limits<F>::epsilon() / 2); }));
  add("v_ldexp_" + type, activeLanewise([](F a, i32 exponent) { return std::ldexp(a, exponent); }));
  add("v_frexp_mant_" + type, activeLanewise([](F a) {
        int exponent = 0;
        return std::frexp(a, &exponent);
      }));
  set["v_frexp_exp_i32_" + type] =
      activeLanewise([](F a) { return std::isfinite(a) && a != 0 ? std::ilogb(a) + 1 : 0; });
  set["v_cmp_class_" + type] = activeLanewise([](F a, u32 classes) { return (classes >> classBit(a) & 1) != 0; });

  add("v_cvt_" + type + "_i32", lanewise([](i32 a) { return static_cast<F>(a); }));
  add("v_cvt_" + type + "_u32", lanewise([](u32 a) { return static_cast<F>(a); }));
  set["v_cvt_i32_" + type] = lanewise([](F a) { return saturatingCast<i32>(a); });
  set["v_cvt_u32_" + type] = lanewise([](F a) { return saturatingCast<u32>(a); });
}

/// Hardware is within one unit in the last place for floats, and far coarser for doubles. Code must refine them.
void addEstimates(InstructionSet& set) {
  const Clampable add(set);
  const Handler reciprocal = lanewise([](float a) { return flushed(1 / flushed(a)); });
  add("v_rcp_f32", reciprocal);
  add("v_rcp_iflag_f32", reciprocal);
  add("v_sqrt_f32", lanewise([](float a) { return std::sqrt(flushed(a)); }));
  add("v_rsq_f32", lanewise([](float a) { return static_cast<float>(1 / std::sqrt(double{flushed(a)})); }));
  add("v_rcp_f64", lanewise([](double a) { return 1 / a; }));
  add("v_rsq_f64", lanewise([](double a) { return 1 / std::sqrt(a); }));
}

}  // namespace

void addFloatArithmetic(InstructionSet& set) {
  addForType<float>(set, "f32");
  addForType<double>(set, "f64");
  addEstimates(set);

  const Clampable add(set);
  add("v_sub_f32", lanewise([](float a, float b) { return a - b; }));
  add("v_subrev_f32", lanewise([](float a, float b) { return b - a; }));
  add("v_min3_f32", activeLanewise([](float a, float b, float c) { return extreme<false>(extreme<false>(a, b), c); }));
  add("v_max3_f32", activeLanewise([](float a, float b, float c) { return extreme<true>(extreme<true>(a, b), c); }));
  add("v_med3_f32", activeLanewise([](float a, float b, float c) { return median(a, b, c); }));
  for (const char* name : {"v_mad_f32", "v_mac_f32", "v_madmk_f32", "v_madak_f32"}) {
    add(name,
        lanewise([](float a, float b, float c) { return flushed(flushed(flushed(a) * flushed(b)) + flushed(c)); }));
  }

  add("v_cvt_f32_f64", lanewise([](double a) { return static_cast<float>(a); }));
  add("v_cvt_f64_f32", lanewise([](float a) { return double{a}; }));
  add("v_cvt_f32_ubyte0", lanewise([](u32 a) { return static_cast<float>(a & 0xff); }));
  add("v_cvt_f32_ubyte1", lanewise([](u32 a) { return static_cast<float>(a >> 8 & 0xff); }));
  add("v_cvt_f32_ubyte2", lanewise([](u32 a) { return static_cast<float>(a >> 16 & 0xff); }));
  add("v_cvt_f32_ubyte3", lanewise([](u32 a) { return static_cast<float>(a >> 24); }));
  set["v_cvt_flr_i32_f32"] = lanewise([](float a) { return saturatingCast<i32>(std::floor(a)); });
}

}  // namespace sim
