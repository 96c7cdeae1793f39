// A comparator or an operator that computes the same number from each of its operands, and goes only by how those two
// compare, has a best operand whatever the grouping: `(a, b) -> a.distance < b.distance ? a : b`.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "bytecode/classes.h"

namespace sunda {

struct KeyComparison {
  /// sunda.runtime.KeyComparison has the same order.
  enum class Kind : uint8_t {
    Integers,
    Floating,  ///< By Java's operators, for which NaN has no order and the two zeros are equal.
    Total,     ///< By Double.compare or Float.compare.
  };

  Kind kind = Kind::Integers;
  /// The first instruction that has both keys as its operands. Every call of the function gets there once.
  const Method* method = nullptr;
  uint32_t bci = 0;
  /// If the left key is less, equal and greater: the sign of a comparator's result, or -1 if an operator returns its
  /// left operand and 1 if its right.
  std::array<int, 3> outcomes{};
};

/// For a class that implements Comparator or one of the JDK's binary operators. The keys may come from any calls, so it
/// is for the compiler to show that those have no effect. No path evaluates anything that equal operands would not.
[[nodiscard]] std::optional<KeyComparison> keyComparisonOf(Classes& classes, const Class& function);

}  // namespace sunda
