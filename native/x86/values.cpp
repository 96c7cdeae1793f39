#include "x86/values.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace sunda::x86 {
namespace {

using enum Op;

uint64_t maskOf(Type type) { return takesTwoSlots(type) ? UINT64_MAX : UINT32_MAX; }
uint64_t countOf(Type type, const Value& count) { return count.ones & (takesTwoSlots(type) ? 63 : 31); }
uint64_t lowBits(int count) { return count >= 64 ? UINT64_MAX : (uint64_t{1} << count) - 1; }

int64_t signedOf(const Value& value) {
  return value.type == Type::Int ? static_cast<int32_t>(value.ones) : static_cast<int64_t>(value.ones);
}

double realOf(const Value& value) {
  return value.type == Type::Float ? std::bit_cast<float>(static_cast<uint32_t>(value.ones))
                                   : std::bit_cast<double>(value.ones);
}

uint64_t bitsOf(Type type, double real) {
  return type == Type::Float ? std::bit_cast<uint32_t>(static_cast<float>(real)) : std::bit_cast<uint64_t>(real);
}

template <class Integer>
uint64_t saturated(double real) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(real)) return 0;
  if (real >= static_cast<double>(Limits::max())) return Limits::max();
  return real <= static_cast<double>(Limits::min()) ? Limits::min() : static_cast<Integer>(real);
}

/// A double has over twice a float's digits, so rounding a float's result twice does no harm.
uint64_t evaluateFloating(Op op, Type type, double a, double b) {
  switch (op) {
    case Add: return bitsOf(type, a + b);
    case Sub: return bitsOf(type, a - b);
    case Mul: return bitsOf(type, a * b);
    case Div: return bitsOf(type, a / b);
    case Sqrt: return bitsOf(type, std::sqrt(a));
    case Rint: return bitsOf(type, std::nearbyint(a));
    case Equal: return a == b ? 1 : 0;
    case Less: return a < b ? 1 : 0;
    default: return type == Type::Int ? saturated<int32_t>(a) : saturated<int64_t>(a);
  }
}

uint64_t evaluate(Op op, Type type, const Value& a, const Value& b) {
  if (op == Bits) return a.ones;
  if (isFloating(a.type)) return evaluateFloating(op, type, realOf(a), realOf(b));
  switch (op) {
    case Add: return a.ones + b.ones;
    case Sub: return a.ones - b.ones;
    case Mul: return a.ones * b.ones;
    case And: return a.ones & b.ones;
    case Or: return a.ones | b.ones;
    case Xor: return a.ones ^ b.ones;
    case Shl: return a.ones << countOf(type, b);
    case Shr: return signedOf(a) >> countOf(type, b);
    case Ushr: return a.ones >> countOf(type, b);
    case LeadingZeros: return std::countl_zero(a.ones) - std::countl_zero(maskOf(a.type));
    case High: return a.ones >> 32;
    case Pack: return a.ones | b.ones << 32;
    case Convert: return isFloating(type) ? bitsOf(type, static_cast<double>(signedOf(a))) : signedOf(a);
    case Equal: return a.ones == b.ones ? 1 : 0;
    case Less: return signedOf(a) < signedOf(b) ? 1 : 0;
    case Below: return a.ones < b.ones ? 1 : 0;
    default: return a.ones;
  }
}

struct Known {
  uint64_t zeros = 0;
  uint64_t ones = 0;
};

Known knownOfSum(const Value& a, const Value& b) {
  const uint64_t aligned = lowBits(std::min(std::countr_one(a.zeros), std::countr_one(b.zeros)));
  const uint64_t greatest = a.greatest() + b.greatest();
  return {greatest < a.greatest() ? aligned : aligned | ~lowBits(std::bit_width(greatest))};
}

Known knownOf(Op op, Type type, const Value& a, const Value& b) {
  const int count = static_cast<int>(countOf(type, b));
  switch (op) {
    case Add: return isFloating(type) ? Known{} : knownOfSum(a, b);
    case And: return {a.zeros | b.zeros, a.ones & b.ones};
    case Or: return {a.zeros & b.zeros, a.ones | b.ones};
    case Xor: return {(a.zeros & b.zeros) | (a.ones & b.ones), (a.zeros & b.ones) | (a.ones & b.zeros)};
    case Shl: return b.isConstant() ? Known{~(~a.zeros << count), a.ones << count} : Known{};
    case Ushr: return b.isConstant() ? Known{~(~a.zeros >> count), a.ones >> count} : Known{};
    case Low:
    case Bits: return {a.zeros, a.ones};
    case High: return {a.zeros >> 32, a.ones >> 32};
    case Pack: return {(a.zeros & UINT32_MAX) | b.zeros << 32, a.ones | b.ones << 32};
    case Equal:
    case Less:
    case Below: return {~uint64_t{1}};
    default: return {};
  }
}

}  // namespace

Sum::Sum(Value* value) : variable(value) {
  if (value->isConstant()) {
    variable = nullptr;
    constant = value->ones;
  } else if (value->op == Add && value->in[1]->isConstant()) {
    variable = value->in[0];
    constant = value->in[1]->ones;
  }
}

Value* Values::constant(Type type, uint64_t bits) {
  return &all_.emplace_back(Constant, type, ~(bits & maskOf(type)), bits & maskOf(type));
}

Value* Values::add(Op op, Type type, std::vector<Value*> in) {
  Value* value = &all_.emplace_back(op, type, ~maskOf(type), 0, std::move(in));
  if (list_) list_->push_back(value);
  return value;
}

Value* Values::with(Op op, Value* a, uint64_t bits) {
  return binary(op, a, op == Shl || op == Shr || op == Ushr ? intOf(bits) : constant(a->type, bits));
}

Value* Values::pure(Op op, Type type, std::vector<Value*> in) {
  if (op == Select) return in[0]->isConstant() ? in[in[0]->is(0) ? 2 : 1] : add(op, type, std::move(in));
  if (std::ranges::all_of(in, &Value::isConstant)) return constant(type, evaluate(op, type, *in.front(), *in.back()));
  if (Value* other = simpler(op, type, in)) return other;

  const Known known = knownOf(op, type, *in.front(), *in.back());
  if (((known.zeros | known.ones) & maskOf(type)) == maskOf(type)) return constant(type, known.ones);
  Value* value = add(op, type, std::move(in));
  value->zeros |= known.zeros;
  value->ones = known.ones & maskOf(type);
  return value;
}

/// Keeps the constant outermost, where it tells which table an address points into.
Value* Values::simplerSum(Op op, Value* a, Value* b) {
  const Sum x(a);
  const Sum y(b);
  const bool isCanonical = op == Add && x.variable == a && b->isConstant() && !b->is(0);
  if (isCanonical || (x.variable == a && y.variable == b) || (op == Sub && a->is(0))) return nullptr;
  Value* variable = !y.variable               ? x.variable
                    : x.variable || op == Sub ? binary(op, x.variable ? x.variable : longOf(0), y.variable)
                                              : y.variable;
  const uint64_t constant = op == Add ? x.constant + y.constant : x.constant - y.constant;
  return constant == 0 ? variable : with(Add, variable, constant);
}

/// Only what leaves parts of registers unused or addresses plain. The rest is for the kernel's optimiser.
Value* Values::simpler(Op op, Type type, const std::vector<Value*>& in) {
  Value* a = in.front();
  Value* b = in.back();
  if (op == Bits) return a->op == Bits ? a->in[0] : nullptr;
  if (isFloating(a->type)) return nullptr;
  switch (op) {
    case Low: return a->op == Pack ? a->in[0] : nullptr;
    case High: return a->op == Pack ? a->in[1] : nullptr;
    case Pack: return a->op == Low && b->op == High && a->in[0] == b->in[0] ? a->in[0] : nullptr;
    case Add:
    case Sub:
      if (op == Sub && a == b) return constant(type, 0);
      return type == Type::Long ? simplerSum(op, a, b) : b->is(0) ? a : nullptr;
    case Xor: return a == b ? constant(type, 0) : b->is(0) ? a : a->is(0) ? b : nullptr;
    case And: return a == b || (a->greatest() & ~b->ones) == 0 ? a : nullptr;
    case Or: return a == b || b->is(0) ? a : a->is(0) ? b : nullptr;
    case Ushr:
    case Shr:
      if (type == Type::Long && b->is(32)) return op == Ushr ? zeroExtend(high(a)) : convert(Type::Long, high(a));
      [[fallthrough]];
    case Shl: return b->is(0) ? a : nullptr;
    default: return nullptr;
  }
}

}  // namespace sunda::x86
