// The instructions on general registers. A condition that no rule below gives is unknown.
#include <map>

#include "x86/machine.h"

namespace sunda::x86 {
namespace {

using enum Op;
using Operands = std::vector<Operand>;
using Rule = void (*)(Machine&, const Operands&);

void setSignAndZero(Machine& m, Value* result) {
  m.forgetConditions();
  m.condition(Condition::Equal) = m.values.isZero(result);
  m.condition(Condition::Sign) = m.values.test(Less, result, m.values.constant(result->type, 0));
}

void compare(Machine& m, Value* a, Value* b) {
  Values& v = m.values;
  m.condition(Condition::Equal) = v.test(Equal, a, b);
  m.condition(Condition::Below) = b->is(0) ? v.intOf(0) : v.test(Below, a, b);
  m.condition(Condition::BelowOrEqual) = v.isZero(v.test(Below, b, a));
  m.condition(Condition::Less) = v.test(Less, a, b);
  m.condition(Condition::LessOrEqual) = v.isZero(v.test(Less, b, a));
}

void setAfterSum(Machine& m, Value* a, Value* b, Value* sum) {
  Values& v = m.values;
  Value* zero = m.condition(Condition::Equal);
  Value* overflow = v.binary(And, v.binary(Xor, a, sum), v.binary(Xor, b, sum));
  Value* less = v.test(Less, v.binary(Xor, sum, overflow), v.constant(a->type, 0));
  m.condition(Condition::Below) = v.test(Below, sum, a);
  m.condition(Condition::BelowOrEqual) = v.either(zero, m.condition(Condition::Below));
  m.condition(Condition::Less) = less;
  m.condition(Condition::LessOrEqual) = v.either(zero, less);
}

/// Bytes and shorts are moved to the top of an int, where they set the same flags.
Value* calculate(Machine& m, Op op, Value* a, Value* b, uint32_t bytes) {
  Values& v = m.values;
  const uint32_t shift = bytes < 4 ? 32 - (8 * bytes) : 0;
  a = v.with(Shl, a, shift);
  b = v.with(Shl, b, shift);
  Value* result = v.binary(op, a, b);
  setSignAndZero(m, result);
  if (op == Add) {
    setAfterSum(m, a, b, result);
  } else {
    compare(m, op == Sub ? a : result, op == Sub ? b : v.constant(a->type, 0));
  }
  return v.with(Ushr, result, shift);
}

template <Op op, bool writes = true>
void arithmetic(Machine& m, const Operands& o) {
  Value* a = m.read(o.at(0));
  const bool isSame = o[0].kind == Operand::Kind::Register && o.at(1).kind == o[0].kind && o[1].number == o[0].number &&
                      o[1].isHighByte == o[0].isHighByte;
  Value* result = calculate(m, op, a, isSame ? a : m.read(o.at(1), o[0].bytes), o[0].bytes);
  if (writes) m.write(o[0], result);
}

template <Op op>
void step(Machine& m, const Operands& o) {
  Value* carry = m.condition(Condition::Below);
  Value* a = m.read(o.at(0));
  m.write(o[0], calculate(m, op, a, m.values.constant(a->type, 1), o[0].bytes));
  m.condition(Condition::Below) = carry;
  m.condition(Condition::BelowOrEqual) = m.values.either(carry, m.condition(Condition::Equal));
}

void negate(Machine& m, const Operands& o) {
  Value* a = m.read(o.at(0));
  m.write(o[0], calculate(m, Sub, m.values.constant(a->type, 0), a, o[0].bytes));
}

Value* readWide(Machine& m, const Operand& operand) {
  if (operand.bytes < 4) throw Untranslatable("arithmetic on less than an int");
  return m.read(operand);
}

template <Op op>
void withCarry(Machine& m, const Operands& o) {
  Values& v = m.values;
  Value* carry = m.condition(Condition::Below);
  Value* a = readWide(m, o.at(0));
  Value* b = m.read(o.at(1), o[0].bytes);
  Value* result = v.binary(op, v.binary(op, a, b), a->type == Type::Int ? carry : v.zeroExtend(carry));
  setSignAndZero(m, result);
  Value* smaller = op == Sub ? a : result;
  Value* larger = op == Sub ? b : a;
  m.condition(Condition::Below) = v.select(v.test(Equal, smaller, larger), carry, v.test(Below, smaller, larger));
  m.write(o[0], result);
}

template <Op op>
void shift(Machine& m, const Operands& o) {
  Value* count = o.size() == 1 ? m.values.intOf(1) : m.read(o[1], 1);
  Value* result = m.values.binary(op, readWide(m, o.at(0)), count);
  // By zero it would leave the flags alone.
  count->isConstant() && count->ones % (8 * o[0].bytes) != 0 ? setSignAndZero(m, result) : m.forgetConditions();
  m.write(o[0], result);
}

void multiplySigned(Machine& m, const Operands& o) {
  if (o.size() < 2) throw Untranslatable("a product in two registers");
  Value* a = readWide(m, o[o.size() - 2]);
  m.write(o[0], m.values.binary(Mul, a, m.read(o.back(), o[0].bytes)));
  m.forgetConditions();
}

void multiplyUnsigned(Machine& m, const Operands& o) {
  if (o.at(0).bytes != 4) throw Untranslatable("a product in two registers");
  Values& v = m.values;
  Value* product = v.binary(Mul, v.zeroExtend(v.low(m.general(Machine::kRax))), v.zeroExtend(m.read(o[0])));
  m.general(Machine::kRax) = v.zeroExtend(v.low(product));
  m.general(Machine::kRdx) = v.zeroExtend(v.high(product));
  m.forgetConditions();
}

void highestBit(Machine& m, const Operands& o) {
  Values& v = m.values;
  Value* a = readWide(m, o.at(1));
  Value* index = v.binary(Sub, v.intOf((8 * o[1].bytes) - 1), v.pure(LeadingZeros, Type::Int, {a}));
  m.forgetConditions();
  m.condition(Condition::Equal) = v.isZero(a);
  m.write(o[0], v.select(v.isZero(a), m.read(o[0]), a->type == Type::Int ? index : v.zeroExtend(index)));
}

template <Op op, bool writes = true>
void changeBit(Machine& m, const Operands& o) {
  if (o.at(1).kind != Operand::Kind::Immediate) throw Untranslatable("a test of a bit that varies");
  Values& v = m.values;
  Value* a = readWide(m, o[0]);
  const uint64_t bit = uint64_t{1} << o[1].value % (8 * int64_t{o[0].bytes});
  m.forgetConditions();
  m.condition(Condition::Below) = v.isZero(v.isZero(v.with(And, a, bit)));
  if (writes) m.write(o[0], v.with(op, a, op == And ? ~bit : bit));
}

void move(Machine& m, const Operands& o) { m.write(o.at(0), m.read(o.at(1), o[0].bytes)); }

void moveSigned(Machine& m, const Operands& o) {
  Values& v = m.values;
  const uint32_t shift = 32 - (8 * o.at(1).bytes);
  Value* value = v.with(Shr, v.with(Shl, m.read(o[1]), shift), shift);
  m.write(o[0], o[0].bytes == 8 ? v.convert(Type::Long, value) : value);
}

void loadAddress(Machine& m, const Operands& o) {
  Value* address = m.addressOf(o.at(1));
  m.write(o[0], o[0].bytes == 8 ? address : m.values.low(address));
}

void exchange(Machine& m, const Operands& o) {
  Value* a = m.read(o.at(0));
  m.write(o[0], m.read(o.at(1)));
  m.write(o[1], a);
}

void extendAccumulator(Machine& m, const Operands& /*o*/) {
  m.general(Machine::kRax) = m.values.convert(Type::Long, m.values.low(m.general(Machine::kRax)));
}

void leave(Machine& m, const Operands& /*o*/) {
  m.general(Machine::kRsp) = m.general(Machine::kRbp);
  m.general(Machine::kRbp) = m.pop();
}

void nothing(Machine& /*m*/, const Operands& /*o*/) {}

const std::map<std::string_view, Rule>& rules() {
  static const auto& all = *new std::map<std::string_view, Rule>{
      {"add", arithmetic<Add>},
      {"sub", arithmetic<Sub>},
      {"and", arithmetic<And>},
      {"or", arithmetic<Or>},
      {"xor", arithmetic<Xor>},
      {"cmp", arithmetic<Sub, false>},
      {"test", arithmetic<And, false>},
      {"inc", step<Add>},
      {"dec", step<Sub>},
      {"neg", negate},
      {"not", [](Machine& m, const Operands& o) { m.write(o.at(0), m.values.with(Xor, m.read(o[0]), UINT64_MAX)); }},
      {"adc", withCarry<Add>},
      {"sbb", withCarry<Sub>},
      {"shl", shift<Shl>},
      {"shr", shift<Ushr>},
      {"sar", shift<Shr>},
      {"imul", multiplySigned},
      {"mul", multiplyUnsigned},
      {"bsr", highestBit},
      {"bt", changeBit<And, false>},
      {"btr", changeBit<And>},
      {"bts", changeBit<Or>},
      {"btc", changeBit<Xor>},
      {"mov", move},
      {"movabs", move},
      {"movzx", move},
      {"movsx", moveSigned},
      {"movsxd", moveSigned},
      {"cdqe", extendAccumulator},
      {"lea", loadAddress},
      {"xchg", exchange},
      {"push", [](Machine& m, const Operands& o) { m.push(m.read(o.at(0))); }},
      {"pop", [](Machine& m, const Operands& o) { m.write(o.at(0), m.pop()); }},
      {"call", [](Machine& m, const Operands& /*o*/) { m.push(m.values.longOf(0)); }},
      {"ret", [](Machine& m, const Operands& /*o*/) { m.pop(); }},
      {"leave", leave},
      {"nop", nothing},
      {"endbr64", nothing},
      {"vzeroupper", nothing},
  };
  return all;
}

}  // namespace

bool executeInteger(Machine& machine, const Instruction& instruction) {
  const std::string_view name = instruction.mnemonic;
  const Operands& o = instruction.operands;
  if (const auto rule = rules().find(name); rule != rules().end()) {
    rule->second(machine, o);
  } else if (Value* holds = name.starts_with("set") ? machine.holds(name.substr(3)) : nullptr) {
    machine.write(o.at(0), holds);
  } else if (Value* moves = name.starts_with("cmov") ? machine.holds(name.substr(4)) : nullptr) {
    Value* source = machine.read(o.at(1));
    machine.write(o[0], machine.values.select(moves, source, machine.read(o[0])));
  } else {
    return name.starts_with('j');
  }
  return true;
}

}  // namespace sunda::x86
