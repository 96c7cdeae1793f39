// The SSE instructions and their AVX forms. A register is two values, each a long or a double as it was last written,
// so a half that nothing reads costs nothing.
#include <algorithm>
#include <bit>
#include <map>

#include "x86/machine.h"
#include "x86/reciprocals.h"

namespace sunda::x86 {
namespace {

using enum Op;
using Kind = Operand::Kind;

/// `op d, b` and `vop d, a, b` are both d = a op b, and either may end in an immediate.
struct Form {
  Machine& m;
  Values& v;
  std::span<const Operand> operands;
  std::optional<uint64_t> immediate;

  [[nodiscard]] const Operand& target() const { return operands.front(); }
  [[nodiscard]] const Operand& source() const { return operands.back(); }
  [[nodiscard]] Halves a() const { return m.readVector(operands[std::max<size_t>(operands.size(), 2) - 2]); }
  [[nodiscard]] Halves b() const { return m.readVector(source()); }
  [[nodiscard]] uint64_t selector() const { return immediate.value_or(0); }
  [[nodiscard]] Value* real(Value* half) const { return v.as(Type::Double, half); }
  [[nodiscard]] Value* whole(Value* half) const { return v.as(Type::Long, half); }
  [[nodiscard]] Value* quarter(Halves of, uint64_t i) const {
    return i % 2 == 0 ? v.low(of[i / 2]) : v.high(of[i / 2]);
  }

  void set(Value* low, Value* high) const { m.writeVector(target(), {low, high}); }

  template <class Make>
  void setHalves(Make make) const {
    Value* low = make(0);
    set(low, make(1));
  }

  template <class Make>
  void setQuarters(Make make) const {
    setHalves([&](size_t half) {
      Value* low = make(2 * half);
      return v.pack(low, make((2 * half) + 1));
    });
  }
};

using Rule = void (*)(const Form&);

template <Op op>
void scalar(const Form& f) {
  const Halves a = f.a();
  Value* b = f.real(f.b()[0]);
  f.set(op == Sqrt ? f.v.pure(Sqrt, Type::Double, {b}) : f.v.binary(op, f.real(a[0]), b), a[1]);
}

template <Op op, Type type>
void onHalves(const Form& f) {
  const Halves a = f.a();
  const Halves b = f.b();
  f.setHalves([&](size_t i) {
    Value* left = f.v.as(type, a[i]);
    return f.v.binary(op, left, a[i] == b[i] ? left : f.v.as(type, b[i]));
  });
}

template <Op op>
void onQuarters(const Form& f) {
  const Halves a = f.a();
  const Halves b = f.b();
  f.setQuarters([&](size_t i) {
    Value* left = f.quarter(a, i);
    return f.v.binary(op, left, f.quarter(b, i));
  });
}

void andNot(const Form& f) {
  const Halves a = f.a();
  const Halves b = f.b();
  f.setHalves([&](size_t i) {
    Value* mask = f.v.with(Xor, f.whole(a[i]), UINT64_MAX);
    return f.v.binary(And, f.whole(b[i]), mask);
  });
}

void multiplyFloat(const Form& f) {
  const Halves a = f.a();
  Value* b = f.v.as(Type::Float, f.v.low(f.b()[0]));
  Value* product = f.v.as(Type::Int, f.v.binary(Mul, f.v.as(Type::Float, f.v.low(a[0])), b));
  f.set(f.v.pack(product, f.v.high(a[0])), a[1]);
}

void reciprocal(const Form& f) {
  const Halves b = f.b();
  f.setQuarters([&](size_t i) { return reciprocalOf(f.v, f.quarter(b, i)); });
}

/// Unlike Java's shifts, these do not mask their count.
template <Op op, Type type>
void shift(const Form& f) {
  Values& v = f.v;
  constexpr uint64_t kBits = type == Type::Int ? 32 : 64;
  const Halves a = f.immediate ? f.b() : f.a();
  Value* count = f.immediate ? v.longOf(f.selector()) : f.whole(f.b()[0]);
  Value* fits = v.test(Below, count, v.longOf(kBits));
  auto shifted = [&](Value* part) {
    Value* beyond = op == Shr ? v.with(Shr, part, kBits - 1) : v.constant(type, 0);
    return v.select(fits, v.binary(op, part, v.low(count)), beyond);
  };
  if (type == Type::Int) return f.setQuarters([&](size_t i) { return shifted(f.quarter(a, i)); });
  f.setHalves([&](size_t i) { return shifted(f.whole(a[i])); });
}

void shiftBytesDown(const Form& f) {
  if (f.selector() % 4 != 0) throw Untranslatable("a shift of a vector by part of an int");
  const Halves b = f.b();
  const uint64_t distance = f.selector() / 4;
  f.setQuarters([&](size_t i) { return i + distance < 4 ? f.quarter(b, i + distance) : f.v.intOf(0); });
}

void compare(const Form& f) {
  Values& v = f.v;
  Value* a = f.real(f.a()[0]);
  Value* b = f.real(f.b()[0]);
  Value* greater = v.test(Less, b, a);
  Value* isNan = v.isZero(v.test(Equal, a, a));
  f.m.forgetConditions();
  f.m.condition(Condition::Below) = v.isZero(v.either(greater, v.test(Equal, a, b)));
  f.m.condition(Condition::Equal) = v.isZero(v.either(greater, v.test(Less, a, b)));
  f.m.condition(Condition::BelowOrEqual) = v.isZero(greater);
  f.m.condition(Condition::Parity) = v.either(isNan, v.isZero(v.test(Equal, b, b)));
}

/// What does not fit gives the least integer, as in Java only a negative number does.
Value* truncated(Values& v, Type type, Value* real) {
  const uint64_t least = type == Type::Int ? uint64_t{1} << 31 : uint64_t{1} << 63;
  Value* limit = v.constant(Type::Double, std::bit_cast<uint64_t>(static_cast<double>(least)));
  Value* fits = v.test(Less, real, limit);
  return v.select(fits, v.convert(type, real), v.constant(type, least));
}

template <bool rounds>
void toInteger(const Form& f) {
  Value* real = f.real(f.b()[0]);
  if (rounds) real = f.v.pure(Rint, Type::Double, {real});
  f.m.write(f.target(), truncated(f.v, f.target().bytes == 8 ? Type::Long : Type::Int, real));
}

void toIntegers(const Form& f) {
  const Halves b = f.b();
  f.setQuarters([&](size_t i) { return i < 2 ? truncated(f.v, Type::Int, f.real(b[i])) : f.v.intOf(0); });
}

void fromInteger(const Form& f) { f.set(f.v.convert(Type::Double, f.m.read(f.source())), f.a()[1]); }

void fromIntegers(const Form& f) {
  const Halves b = f.b();
  f.setHalves([&](size_t i) { return f.v.convert(Type::Double, f.quarter(b, i)); });
}

void moveAll(const Form& f) { f.m.writeVector(f.target(), f.b()); }
void moveLong(const Form& f) { f.set(f.b()[0], f.v.longOf(0)); }
void moveInt(const Form& f) { f.set(f.v.zeroExtend(f.v.low(f.b()[0])), f.v.longOf(0)); }

/// `movd` with a register of eight bytes is `movq`.
void moveIntOrLong(const Form& f) { f.source().bytes == 8 || f.target().bytes == 8 ? moveLong(f) : moveInt(f); }

void moveLow(const Form& f) {
  Value* low = f.b()[0];
  f.set(low, f.target().kind == Kind::Vector ? f.a()[1] : low);
}

void moveDouble(const Form& f) { f.source().kind == Kind::Memory ? moveLong(f) : moveLow(f); }

template <size_t fromA, size_t fromB>
void interleave(const Form& f) {
  Value* low = f.a()[fromA];
  f.set(low, f.b()[fromB]);
}

void moveHigh(const Form& f) { f.target().kind == Kind::Memory ? f.set(f.b()[1], nullptr) : interleave<0, 0>(f); }

void moveHighToLow(const Form& f) {
  Value* low = f.b()[1];
  f.set(low, f.a()[1]);
}

void duplicate(const Form& f) {
  Value* low = f.b()[0];
  f.set(low, low);
}

void shuffleHalves(const Form& f) {
  Value* low = f.a()[f.selector() & 1];
  f.set(low, f.b()[f.selector() >> 1 & 1]);
}

void shuffleQuarters(const Form& f) {
  const Halves b = f.b();
  f.setHalves([&](size_t half) {
    const uint64_t low = f.selector() >> 4 * half & 3;
    const uint64_t high = f.selector() >> (4 * half + 2) & 3;
    if (low % 2 == 0 && high == low + 1) return b[low / 2];
    Value* first = f.quarter(b, low);
    return f.v.pack(first, f.quarter(b, high));
  });
}

void extractShort(const Form& f) {
  Value* quarter = f.quarter(f.b(), f.selector() / 2 % 4);
  f.m.write(f.target(), f.v.with(And, f.v.with(Ushr, quarter, f.selector() % 2 * 16), UINT16_MAX));
}

void insertShort(const Form& f) {
  Values& v = f.v;
  Halves a = f.a();
  Value*& half = a.at(f.selector() / 4 % 2);
  const uint64_t shift = f.selector() % 4 * 16;
  Value* part = v.with(Shl, v.zeroExtend(v.with(And, f.m.read(f.source()), UINT16_MAX)), shift);
  half = v.binary(Or, v.with(And, f.whole(half), ~(uint64_t{UINT16_MAX} << shift)), part);
  f.set(a[0], a[1]);
}

std::map<std::string_view, Rule> allRules() {
  const std::vector<std::pair<std::vector<std::string_view>, Rule>> groups{
      {{"addsd"}, scalar<Add>},
      {{"subsd"}, scalar<Sub>},
      {{"mulsd"}, scalar<Mul>},
      {{"divsd"}, scalar<Div>},
      {{"sqrtsd"}, scalar<Sqrt>},
      {{"addpd"}, onHalves<Add, Type::Double>},
      {{"subpd"}, onHalves<Sub, Type::Double>},
      {{"mulpd"}, onHalves<Mul, Type::Double>},
      {{"divpd"}, onHalves<Div, Type::Double>},
      {{"paddq"}, onHalves<Add, Type::Long>},
      {{"psubq"}, onHalves<Sub, Type::Long>},
      {{"pand", "pandd", "pandq", "andpd", "andps"}, onHalves<And, Type::Long>},
      {{"por", "pord", "porq", "orpd", "orps"}, onHalves<Or, Type::Long>},
      {{"pxor", "pxord", "pxorq", "xorpd", "xorps"}, onHalves<Xor, Type::Long>},
      {{"pandn", "pandnd", "pandnq", "andnpd", "andnps"}, andNot},
      {{"paddd"}, onQuarters<Add>},
      {{"psubd"}, onQuarters<Sub>},
      {{"mulss"}, multiplyFloat},
      {{"rcpps"}, reciprocal},
      {{"psllq"}, shift<Shl, Type::Long>},
      {{"psrlq"}, shift<Ushr, Type::Long>},
      {{"pslld"}, shift<Shl, Type::Int>},
      {{"psrld"}, shift<Ushr, Type::Int>},
      {{"psrad"}, shift<Shr, Type::Int>},
      {{"psrldq"}, shiftBytesDown},
      {{"comisd", "ucomisd"}, compare},
      {{"cvttsd2si"}, toInteger<false>},
      {{"cvtsd2si"}, toInteger<true>},
      {{"cvttpd2dq"}, toIntegers},
      {{"cvtsi2sd"}, fromInteger},
      {{"cvtdq2pd"}, fromIntegers},
      {{"movapd", "movaps", "movupd", "movups", "movdqa", "movdqu", "movdqu32", "movdqu64"}, moveAll},
      {{"movq"}, moveLong},
      {{"movd"}, moveIntOrLong},
      {{"movsd"}, moveDouble},
      {{"movlpd", "movlps"}, moveLow},
      {{"movhpd", "movhps"}, moveHigh},
      {{"movhlps"}, moveHighToLow},
      {{"movddup"}, duplicate},
      {{"unpcklpd", "punpcklqdq", "movlhps"}, interleave<0, 0>},
      {{"unpckhpd", "punpckhqdq"}, interleave<1, 1>},
      {{"shufpd"}, shuffleHalves},
      {{"pshufd"}, shuffleQuarters},
      {{"pextrw"}, extractShort},
      {{"pinsrw"}, insertShort},
  };
  std::map<std::string_view, Rule> all;
  for (const auto& [names, rule] : groups) {
    for (const std::string_view name : names) all[name] = rule;
  }
  return all;
}

}  // namespace

bool executeVector(Machine& machine, const Instruction& instruction) {
  static const auto& rules = *new auto(allRules());
  const std::string_view name = instruction.mnemonic;
  const auto rule = rules.find(name.substr(name.starts_with('v') ? 1 : 0));
  if (rule == rules.end() || std::ranges::count(instruction.operands, Kind::Vector, &Operand::kind) == 0) return false;
  Form form{machine, machine.values, instruction.operands};
  if (form.source().kind == Kind::Immediate) {
    form.immediate = form.source().value & UINT8_MAX;
    form.operands = form.operands.first(form.operands.size() - 1);
  }
  rule->second(form);
  return true;
}

}  // namespace sunda::x86
