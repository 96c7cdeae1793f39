// Vector comparisons, which write a lane mask.
#include <cmath>
#include <functional>

#include "gfx90a/lanewise.h"

namespace sim {
namespace {

template <class T, class Compare>
void addOne(InstructionSet& set, const std::string& name, Compare) {
  set["v_cmp_" + name] = lanewise([](T a, T b) -> bool { return Compare()(a, b); });
}

template <class T>
void addIntegers(InstructionSet& set, const std::string& type) {
  addOne<T>(set, "eq_" + type, std::equal_to());
  addOne<T>(set, "ne_" + type, std::not_equal_to());
  addOne<T>(set, "lt_" + type, std::less());
  addOne<T>(set, "le_" + type, std::less_equal());
  addOne<T>(set, "gt_" + type, std::greater());
  addOne<T>(set, "ge_" + type, std::greater_equal());
}

template <class F>
void addFloats(InstructionSet& set, const std::string& type) {
  const auto addWithOpposite = [&]<class Compare>(const std::string& name, const std::string& opposite, Compare) {
    addOne<F>(set, name + "_" + type, Compare());
    addOne<F>(set, opposite + "_" + type, [](F a, F b) { return !Compare()(a, b); });
  };
  addWithOpposite("eq", "neq", std::equal_to());
  addWithOpposite("lt", "nlt", std::less());
  addWithOpposite("le", "nle", std::less_equal());
  addWithOpposite("gt", "ngt", std::greater());
  addWithOpposite("ge", "nge", std::greater_equal());
  addWithOpposite("lg", "nlg", [](F a, F b) { return std::islessgreater(a, b); });
  addWithOpposite("u", "o", [](F a, F b) { return std::isunordered(a, b); });
}

}  // namespace

void addComparisons(InstructionSet& set) {
  addIntegers<i16>(set, "i16");
  addIntegers<u16>(set, "u16");
  addIntegers<i32>(set, "i32");
  addIntegers<u32>(set, "u32");
  addIntegers<i64>(set, "i64");
  addIntegers<u64>(set, "u64");
  addFloats<float>(set, "f32");
  addFloats<double>(set, "f64");
}

}  // namespace sim
