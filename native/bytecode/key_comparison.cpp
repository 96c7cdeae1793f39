#include "bytecode/key_comparison.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "bytecode/function_reading.h"

namespace sunda {
namespace {

using Kind = KeyComparison::Kind;
using enum Opcode;

// No name in a class file has these.
constexpr char kLeft = '\xFE';
constexpr char kRight = '\xFF';
constexpr const char* kThis = "this";

struct Value {
  std::string formula;        ///< Empty for what depends on the order of the keys.
  std::optional<int> number;  ///< If it is known.

  [[nodiscard]] bool uses(char operand) const { return formula.find(operand) != std::string::npos; }
};

using Values = std::vector<Value>;

int signOf(int64_t number) { return number < 0 ? -1 : number > 0 ? 1 : 0; }

/// The conditions come in pairs, each the negation of the other: eq and ne, lt and ge, gt and le.
bool isTaken(Opcode branch, int sign) {
  const int step = (branch - Ifeq) % 6;
  return (sign == std::array{0, -1, 1}.at(step / 2)) == (step % 2 == 0);
}

std::optional<Kind> kindOf(const Constant& callee) {
  if (callee.name != "compare") return std::nullopt;
  if (callee.className == "java/lang/Integer" || callee.className == "java/lang/Long") return Kind::Integers;
  if (callee.className == "java/lang/Float" || callee.className == "java/lang/Double") return Kind::Total;
  return std::nullopt;
}

/// Runs the function for one order of the keys after another, on formulas in place of values.
class Interpreter {
 public:
  Interpreter(Classes& classes, const Class& function) : classes_(classes), function_(function) {}

  std::optional<KeyComparison> comparisonIn(const Method& entry) {
    for (order_ = -1; order_ <= 1; order_++) {
      hasCompared_ = false;
      const Value result = run(entry, {{kThis}, {{kLeft}}, {{kRight}}}, 0);
      const bool isOperand = result.formula.size() == 1 && (result.uses(kLeft) || result.uses(kRight));
      if (!hasCompared_ || (entry.name == "compare" ? !result.number : !isOperand)) return std::nullopt;
      found_.outcomes.at(order_ + 1) = isOperand ? (result.uses(kLeft) ? -1 : 1) : signOf(result.number.value_or(0));
    }
    return found_;
  }

 private:
  Value run(const Method& method, const Values& arguments, int depth) {
    Activation<Value> frame(classes_, method, arguments, depth);
    uint32_t next = 0;
    // A jump back finds no instruction.
    for (const Bytecode& bytecode : frame.body) {
      if (bytecode.bci != next) continue;
      const Opcode opcode = bytecode.opcode;
      next = opcode == Goto ? bytecode.target : bytecode.next;
      if (isBetween(opcode, Ireturn, Areturn)) return take(frame.stack, 1).front();
      if (opcode == Goto || frame.move(bytecode)) continue;
      if (isBetween(opcode, Ifeq, IfIcmple)) {
        const Values in = take(frame.stack, opcode <= Ifle ? 1 : 2);
        if (isTaken(opcode, signAt(method, bytecode, in))) next = bytecode.target;
      } else {
        frame.stack.push_back(evaluate(method, bytecode, frame.stack, depth));
      }
    }
    throw NotOfThatForm{};
  }

  int signAt(const Method& method, const Bytecode& branch, const Values& in) {
    const Value other = in.size() > 1 ? in[1] : Value{.number = 0};
    const std::optional<int> number = in[0].number;
    if (number && other.number) return signOf(int64_t{*number} - *other.number);
    return compare(Kind::Integers, method, branch, {in[0], other});
  }

  Value evaluate(const Method& method, const Bytecode& bytecode, Values& stack, int depth) {
    const Opcode opcode = bytecode.opcode;
    if (opcode == Sipush) return {std::to_string(bytecode.value), bytecode.value};
    if (isBetween(opcode, Lcmp, Dcmpg))
      return {.number = compare(opcode == Lcmp ? Kind::Integers : Kind::Floating, method, bytecode, take(stack, 2))};
    const bool isCall = isBetween(opcode, Invokevirtual, Invokeinterface);
    const bool isLinked = isCall || opcode == Ldc || opcode == Getstatic || opcode == Getfield || opcode == Checkcast;
    const Constant constant = isLinked ? classes_.constant(method, bytecode.index) : Constant{};
    if (isCall && typeOf(Signature(constant.descriptor).result) == Type::Void) throw NotOfThatForm{};
    const Values in = take(stack, isCall ? argumentsOf(bytecode, constant) : operandsOf(opcode));
    const auto uses = [&](char operand) {
      return std::ranges::any_of(in, [&](const Value& each) { return each.uses(operand); });
    };
    if (uses(kLeft) && uses(kRight)) {
      if (!isCall) throw NotOfThatForm{};
      if (const auto kind = kindOf(constant)) return {.number = compare(*kind, method, bytecode, in)};
      const bool isOwn = opcode == Invokevirtual && in[0].formula == kThis;
      const Method* own = isOwn ? resolveMethod(function_, constant.name, constant.descriptor) : nullptr;
      return run(own != nullptr && own->owner == method.owner ? *own : targetOf(classes_, method, constant), in,
                 depth + 1);
    }
    if (opcode == Ineg && in[0].formula.empty()) return {.number = -in[0].number.value_or(0)};

    std::string formula = fmt::format("{}.{}.{}.{}:{}:{}(", static_cast<int>(opcode), constant.className, constant.name,
                                      constant.descriptor, constant.bits, opcode == Ldc ? bytecode.index : 0);
    for (const Value& operand : in) {
      if (operand.formula.empty()) throw NotOfThatForm{};
      formula += operand.formula + ",";
    }
    formula += ")";
    if (evaluated_.insert(ofLeft(formula)).second && hasCompared_) throw NotOfThatForm{};
    return opcode == Checkcast ? in[0] : Value{formula};
  }

  static std::string ofLeft(std::string formula) {
    std::ranges::replace(formula, kRight, kLeft);
    return formula;
  }

  /// The sign of the first key less the second.
  int compare(Kind kind, const Method& method, const Bytecode& bytecode, const Values& keys) {
    const std::string key = ofLeft(keys[0].formula);
    if (key != ofLeft(keys[1].formula) || keys[0].formula == keys[1].formula) throw NotOfThatForm{};
    if (found_.method == nullptr) {
      found_ = {kind, &method, bytecode.bci};
      key_ = key;
    }
    // A kernel takes the keys from the last time that it gets there.
    const bool isAgain = std::exchange(hasCompared_, true) && &method == found_.method && bytecode.bci == found_.bci;
    if (kind != found_.kind || key != key_ || isAgain) throw NotOfThatForm{};
    return keys[0].uses(kLeft) ? order_ : -order_;
  }

  Classes& classes_;
  const Class& function_;
  int order_ = 0;
  bool hasCompared_ = false;
  KeyComparison found_;
  std::string key_;
  std::set<std::string> evaluated_;
};

}  // namespace

std::optional<KeyComparison> keyComparisonOf(Classes& classes, const Class& function) {
  try {
    const Method* entry = entryOf(function);
    return entry == nullptr ? std::nullopt : Interpreter(classes, function).comparisonIn(*entry);
  } catch (const NotOfThatForm&) {
    return std::nullopt;
  }
}

}  // namespace sunda
