// What a routine computes, in static single assignment form and with Java's arithmetic. Operations on constants fold,
// so the rules that translate an instruction also run it. The bits that are known of a value bound the tables' indices.
#pragma once

#include <cstdint>
#include <deque>
#include <vector>

#include "bytecode/type.h"

namespace sunda::x86 {

// clang-format off
enum class Op : uint8_t {
  Constant,
  Parameter,   ///< Numbered `first`.
  Phi,         ///< Of the variable numbered `first`, with an operand for each of its block's predecessors.
  Unknown,     ///< What no rule gives. A routine whose result depends on it cannot be translated.
  Add, Sub, Mul, Div, And, Or, Xor, Shl, Shr, Ushr, Sqrt, Rint, LeadingZeros,
  Low, High,   ///< The halves of a long.
  Pack,        ///< A long of (low, high).
  Convert,     ///< Java's cast.
  Bits,        ///< The same bits as another type.
  Equal, Less, Below,  ///< 1 or 0. Below is unsigned.
  Select,
  Reciprocal,  ///< An element of reciprocals().
  Load,        ///< One of the image's `count` longs from the one numbered `first`.
  LoadFrame, StoreFrame,  ///< (index[, value]) in the ints of a stack that is kept in memory.
};
// clang-format on

struct Value {
  Op op = Op::Constant;
  Type type = Type::Long;
  uint64_t zeros = 0;  ///< The bits that are known to be clear; for an int or a float, the upper half too.
  uint64_t ones = 0;   ///< Those known to be set, which for a constant is its value.
  std::vector<Value*> in;
  uint64_t first = 0;
  uint64_t count = 0;

  [[nodiscard]] bool isConstant() const { return op == Op::Constant; }
  [[nodiscard]] bool is(uint64_t bits) const { return isConstant() && ones == bits; }
  [[nodiscard]] uint64_t greatest() const { return ~zeros; }
};

/// Makes and owns values.
class Values {
 public:
  /// Has the values that are made from now on, but for constants, appended to `list`.
  void appendTo(std::vector<Value*>* list) { list_ = list; }

  Value* constant(Type type, uint64_t bits);
  Value* intOf(uint64_t bits) { return constant(Type::Int, bits); }
  Value* longOf(uint64_t bits) { return constant(Type::Long, bits); }
  /// A new value, with nothing known of it.
  Value* add(Op op, Type type, std::vector<Value*> in = {});
  /// An operation without effects, or something simpler that has its value.
  Value* pure(Op op, Type type, std::vector<Value*> in);

  Value* binary(Op op, Value* a, Value* b) { return pure(op, a->type, {a, b}); }
  Value* with(Op op, Value* a, uint64_t bits);
  Value* test(Op op, Value* a, Value* b) { return pure(op, Type::Int, {a, b}); }
  Value* isZero(Value* a) { return test(Op::Equal, a, constant(a->type, 0)); }
  Value* select(Value* condition, Value* a, Value* b) { return pure(Op::Select, a->type, {condition, a, b}); }
  Value* either(Value* a, Value* b) { return select(a, intOf(1), b); }
  Value* as(Type type, Value* a) { return a->type == type ? a : pure(Op::Bits, type, {a}); }
  Value* convert(Type type, Value* a) { return pure(Op::Convert, type, {a}); }
  Value* low(Value* a) { return pure(Op::Low, Type::Int, {as(Type::Long, a)}); }
  Value* high(Value* a) { return pure(Op::High, Type::Int, {as(Type::Long, a)}); }
  Value* pack(Value* low, Value* high) { return pure(Op::Pack, Type::Long, {low, high}); }
  Value* zeroExtend(Value* a) { return a->type == Type::Int ? pack(a, intOf(0)) : a; }

 private:
  Value* simpler(Op op, Type type, const std::vector<Value*>& in);
  Value* simplerSum(Op op, Value* a, Value* b);

  std::deque<Value> all_;
  std::vector<Value*>* list_ = nullptr;
};

/// A long as a sum.
struct Sum {
  explicit Sum(Value* value);

  Value* variable;  ///< Null for a constant.
  uint64_t constant = 0;
};

}  // namespace sunda::x86
