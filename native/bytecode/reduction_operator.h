// The stock stream applies a reduction's operator in one fixed grouping. A device may use another only if no result can
// show it, so this reads the operator's bytecode for the few operations that are associative.
#pragma once

#include <cstdint>
#include <optional>

#include "bytecode/classes.h"

namespace sunda {

/// A function `(left, right) -> left OP g(right)`, on numbers or their boxes.
struct ReductionOperator {
  /// sunda.runtime.Operator has the same order.
  enum class Kind : uint8_t { Add, Multiply, And, Or, Xor, Min, Max, AddDecimals };

  Kind kind = Kind::Add;
  Type type = Type::Int;  ///< Int, Long or Double; Reference for BigDecimal.
  bool isPlain = false;   ///< It is `left OP right` and does nothing else.

  [[nodiscard]] bool isAssociative() const { return type != Type::Double || kind >= Kind::Min; }
};

/// For a class that implements one of the JDK's binary operators or BiFunction. Nothing if it is not of that form, or
/// has a branch.
[[nodiscard]] std::optional<ReductionOperator> reductionOperatorOf(Classes& classes, const Class& function);

}  // namespace sunda
