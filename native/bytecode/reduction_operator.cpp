#include "bytecode/reduction_operator.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "bytecode/decoder.h"
#include "bytecode/linking.h"

namespace sunda {
namespace {

using Kind = ReductionOperator::Kind;

constexpr int kDeepestCall = 4;

struct Value {
  enum class Role : uint8_t { Other, Left, Right, Result };

  Role role = Role::Other;
  ReductionOperator made;   ///< Of a Result.
  Type boxes = Type::Void;  ///< If it has been cast to a box.

  [[nodiscard]] bool dependsOnLeft() const { return role == Role::Left || role == Role::Result; }
};

using Role = Value::Role;
using Values = std::vector<Value>;

struct NotAnOperator {};

/// Void for any other class.
Type typeBoxedBy(std::string_view name) {
  if (name == "java/lang/Integer") return Type::Int;
  if (name == "java/lang/Long") return Type::Long;
  return name == "java/lang/Double" ? Type::Double : Type::Void;
}

/// Between a box and its own primitive type, which changes no value.
bool convertsBox(const Constant& callee) {
  const Type type = typeBoxedBy(callee.className);
  const Signature signature(callee.descriptor);
  if (type == Type::Void) return false;
  if (callee.name == "valueOf") return signature.parameters.size() == 1 && typeOf(signature.parameters[0]) == type;
  return callee.name.ends_with("Value") && typeOf(signature.result) == type;
}

std::optional<ReductionOperator> operatorOf(Opcode opcode) {
  constexpr std::array kTypes{Type::Int, Type::Long, Type::Float, Type::Double};
  if (isBetween(opcode, Opcode::Iadd, Opcode::Dadd)) return {{Kind::Add, kTypes.at(opcode - Opcode::Iadd)}};
  if (isBetween(opcode, Opcode::Imul, Opcode::Dmul)) return {{Kind::Multiply, kTypes.at(opcode - Opcode::Imul)}};
  if (!isBetween(opcode, Opcode::Iand, Opcode::Lxor)) return std::nullopt;
  const int step = opcode - Opcode::Iand;
  return {{std::array{Kind::And, Kind::Or, Kind::Xor}.at(step / 2), kTypes.at(step % 2)}};
}

/// How many values an instruction takes to give one.
size_t operandsOf(Opcode opcode) {
  if (isBetween(opcode, Opcode::AconstNull, Opcode::Ldc2W) || opcode == Opcode::Getstatic) return 0;
  if (isBetween(opcode, Opcode::Ineg, Opcode::Dneg) || isBetween(opcode, Opcode::I2l, Opcode::I2s) ||
      opcode == Opcode::Getfield || opcode == Opcode::Arraylength || opcode == Opcode::Checkcast) {
    return 1;
  }
  if (isBetween(opcode, Opcode::Iaload, Opcode::Saload) || isBetween(opcode, Opcode::Iadd, Opcode::Lxor)) return 2;
  throw NotAnOperator{};
}

template <class T>
std::vector<T> take(std::vector<T>& stack, size_t count) {
  if (stack.size() < count) throw NotAnOperator{};
  std::vector<T> taken(stack.end() - static_cast<ptrdiff_t>(count), stack.end());
  stack.resize(stack.size() - count);
  return taken;
}

/// A method that has been called with these values.
template <class T>
struct Activation {
  Activation(Classes& classes, const Method& method, const std::vector<T>& arguments, int depth) {
    const Code* code = classes.code(method);
    if (code == nullptr || !code->handlers.empty() || method.flags.isSynchronized() || depth > kDeepestCall) {
      throw NotAnOperator{};
    }
    body = decode(code->bytes);
    auto argument = arguments.begin();
    uint32_t slot = 0;
    if (!method.flags.isStatic()) locals[slot++] = *argument++;
    for (const std::string_view parameter : Signature(method.descriptor).parameters) {
      locals[slot] = *argument++;
      slot += takesTwoSlots(typeOf(parameter)) ? 2 : 1;
    }
  }

  /// False unless the instruction only moves a value between the locals and the stack.
  bool move(const Bytecode& bytecode) {
    const bool loads = isBetween(bytecode.opcode, Opcode::Iload, Opcode::Aload);
    const bool stores = isBetween(bytecode.opcode, Opcode::Istore, Opcode::Astore);
    if (loads) stack.push_back(locals[bytecode.index]);
    if (stores) locals[bytecode.index] = take(stack, 1).front();
    return loads || stores;
  }

  std::vector<Bytecode> body;
  std::map<uint32_t, T> locals;
  std::vector<T> stack;
};

size_t argumentsOf(const Bytecode& call, const Constant& callee) {
  return Signature(callee.descriptor).parameters.size() + (call.opcode == Opcode::Invokestatic ? 0 : 1);
}

/// Throws unless the call can have only one target.
const Method& targetOf(Classes& classes, const Method& caller, const Constant& callee) {
  const Class* owner = classes.find(caller.owner, callee.className);
  const Method* target = owner == nullptr ? nullptr : resolveMethod(*owner, callee.name, callee.descriptor);
  if (target == nullptr || (!target->flags.isStatic() && !target->flags.isPrivate())) throw NotAnOperator{};
  return *target;
}

class Interpreter {
 public:
  explicit Interpreter(Classes& classes) : classes_(classes) {}

  std::optional<ReductionOperator> operatorIn(const Method& method) {
    Value result = run(method, {{}, {Role::Left}, {Role::Right}}, 0);
    result.made.isPlain = result.made.isPlain && !doesMore_;
    return result.role == Role::Result ? std::optional(result.made) : std::nullopt;
  }

 private:
  Value run(const Method& method, const Values& arguments, int depth) {
    Activation<Value> frame(classes_, method, arguments, depth);
    Values& stack = frame.stack;
    for (const Bytecode& bytecode : frame.body) {
      const Opcode opcode = bytecode.opcode;
      if (isBetween(opcode, Opcode::Ireturn, Opcode::Areturn)) return take(stack, 1).front();
      if (frame.move(bytecode)) continue;
      if (isBetween(opcode, Opcode::Invokevirtual, Opcode::Invokeinterface)) {
        stack.push_back(call(method, bytecode, stack, depth));
      } else if (const auto operation = operatorOf(opcode)) {
        stack.push_back(apply(*operation, take(stack, 2)));
      } else if (opcode != Opcode::Checkcast || !keepsValue(classes_.constant(method, bytecode.index), stack)) {
        stack.push_back(other(take(stack, operandsOf(opcode))));
      }
    }
    throw NotAnOperator{};
  }

  static bool keepsValue(const Constant& cast, Values& stack) {
    const Type type = typeBoxedBy(cast.className);
    if (type != Type::Void) stack.at(stack.size() - 1).boxes = type;
    return type != Type::Void || cast.className == "java/lang/Object" || cast.className == "java/math/BigDecimal";
  }

  Value call(const Method& caller, const Bytecode& bytecode, Values& stack, int depth) {
    const Constant callee = classes_.constant(caller, bytecode.index);
    const Signature signature(callee.descriptor);
    if (typeOf(signature.result) == Type::Void) throw NotAnOperator{};
    const Values in = take(stack, argumentsOf(bytecode, callee));
    // JDK 25's lambdas unbox through Number.
    const bool unboxes = callee.className == "java/lang/Number" && in.front().boxes == typeOf(signature.result);
    if (unboxes || convertsBox(callee)) return in.front();
    if (std::ranges::none_of(in, &Value::dependsOnLeft)) return other(in);
    if (callee.className == "java/lang/Math" && (callee.name == "min" || callee.name == "max")) {
      return apply({callee.name == "min" ? Kind::Min : Kind::Max, typeOf(signature.result)}, in);
    }
    if (callee.className == "java/math/BigDecimal" && callee.name == "add" && in.size() == 2 && in[0].dependsOnLeft()) {
      return apply({Kind::AddDecimals, Type::Reference}, in);
    }
    return run(targetOf(classes_, caller, callee), in, depth + 1);
  }

  Value apply(ReductionOperator operation, const Values& in) {
    if (in[0].dependsOnLeft() == in[1].dependsOnLeft() || operation.type == Type::Float) return other(in);
    const auto [carried, term] = in[0].dependsOnLeft() ? std::pair(in[0], in[1]) : std::pair(in[1], in[0]);
    if (carried.role == Role::Result && (carried.made.kind != operation.kind || !operation.isAssociative())) {
      throw NotAnOperator{};
    }
    operation.isPlain = carried.role == Role::Left && term.role == Role::Right;
    return {Role::Result, operation};
  }

  Value other(const Values& in) {
    if (std::ranges::any_of(in, &Value::dependsOnLeft)) throw NotAnOperator{};
    doesMore_ = true;
    return {};
  }

  Classes& classes_;
  bool doesMore_ = false;
};

/// Interprets integer arithmetic into formulas, in which the operands are these two letters.
class KeyInterpreter {
 public:
  static constexpr char kLeft = 'L';
  static constexpr char kRight = 'R';
  /// What a method gives that returns one operand or the other.
  static constexpr std::string_view kChoice = "?";

  explicit KeyInterpreter(Classes& classes) : classes_(classes) {}

  std::string run(const Method& method, const std::vector<std::string>& arguments, int depth) {
    return runFrom(method, Activation<std::string>(classes_, method, arguments, depth), 0, depth);
  }

 private:
  std::string runFrom(const Method& method, Activation<std::string> frame, uint32_t bci, int depth) {
    for (const Bytecode& bytecode : frame.body) {
      if (bytecode.bci != bci) continue;
      const Opcode opcode = bytecode.opcode;
      bci = opcode == Opcode::Goto ? bytecode.target : bytecode.next;
      if (opcode == Opcode::Ireturn || opcode == Opcode::Lreturn) return take(frame.stack, 1).front();
      if (opcode == Opcode::Goto || frame.move(bytecode)) continue;
      if (isBetween(opcode, Opcode::Iflt, Opcode::Ifle) || isBetween(opcode, Opcode::IfIcmplt, Opcode::IfIcmple)) {
        const bool compares =
            opcode >= Opcode::IfIcmplt ? areKeys(take(frame.stack, 2)) : take(frame.stack, 1)[0] == kOrder;
        if (!compares || std::exchange(hasBranched_, true)) break;
        const std::string both = runFrom(method, frame, bci, depth) + runFrom(method, frame, bytecode.target, depth);
        return both == std::string{kLeft, kRight} || both == std::string{kRight, kLeft} ? std::string(kChoice) : "";
      }
      frame.stack.push_back(evaluate(method, bytecode, frame.stack, depth));
    }
    throw NotAnOperator{};
  }

  std::string evaluate(const Method& method, const Bytecode& bytecode, std::vector<std::string>& stack, int depth) {
    const Opcode opcode = bytecode.opcode;
    if (opcode == Opcode::Lcmp && areKeys(take(stack, 2))) return std::string(kOrder);
    if (opcode == Opcode::Invokestatic) {
      const Constant callee = classes_.constant(method, bytecode.index);
      const auto in = take(stack, argumentsOf(bytecode, callee));
      const bool isAbs = callee.className == "java/lang/Math" && callee.name == "abs";
      return isAbs ? fmt::format("abs({})", in.front()) : run(targetOf(classes_, method, callee), in, depth + 1);
    }
    const Constant constant = opcode == Opcode::Ldc ? classes_.constant(method, bytecode.index) : Constant{};
    const bool isConstant = opcode == Opcode::Sipush || isBetween(opcode, Opcode::Lconst0, Opcode::Lconst1) ||
                            constant.kind == Constant::Kind::Int || constant.kind == Constant::Kind::Long;
    // No floating value can come about: none of these makes one, and the operands are integers.
    const bool isArithmetic = isBetween(opcode, Opcode::Iadd, Opcode::Dmul) ||
                              isBetween(opcode, Opcode::Ineg, Opcode::Lxor) || opcode == Opcode::I2l ||
                              opcode == Opcode::L2i || isBetween(opcode, Opcode::I2b, Opcode::I2s);
    if (!isConstant && !isArithmetic) throw NotAnOperator{};
    return fmt::format("{}:{}:{}({})", static_cast<int>(opcode), bytecode.value, constant.bits,
                       fmt::join(take(stack, operandsOf(opcode)), ","));
  }

  /// Whether one is of the left operand alone, and the other the same of the right.
  static bool areKeys(std::vector<std::string> pair) {
    if (pair[0].find(kRight) != std::string::npos) std::swap(pair[0], pair[1]);
    if (pair[0].find(kRight) != std::string::npos) return false;
    std::ranges::replace(pair[0], kLeft, kRight);
    return pair[0] == pair[1];
  }

  static constexpr std::string_view kOrder = "<";

  Classes& classes_;
  bool hasBranched_ = false;
};

/// The one method by which a stream calls the function. Null if the class has several that it could be.
const Method* entryOf(const Class& function) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kEntries{
      {{"applyAsInt", "(II)I"},
       {"applyAsLong", "(JJ)J"},
       {"applyAsDouble", "(DD)D"},
       {"apply", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;"}}};
  const Method* entry = nullptr;
  for (const auto& [name, descriptor] : kEntries) {
    const Method* method = resolveMethod(function, name, descriptor);
    if (method != nullptr && entry != nullptr) return nullptr;
    if (method != nullptr) entry = method;
  }
  return entry != nullptr && !entry->flags.isStatic() ? entry : nullptr;
}

}  // namespace

std::optional<ReductionOperator> reductionOperatorOf(Classes& classes, const Class& function) {
  try {
    const Method* entry = entryOf(function);
    return entry == nullptr ? std::nullopt : Interpreter(classes).operatorIn(*entry);
  } catch (const NotAnOperator&) {
    return std::nullopt;
  }
}

bool choosesByKey(Classes& classes, const Class& function) {
  try {
    const Method* entry = entryOf(function);
    if (entry == nullptr || (entry->descriptor != "(II)I" && entry->descriptor != "(JJ)J")) return false;
    const std::vector<std::string> arguments{"", {KeyInterpreter::kLeft}, {KeyInterpreter::kRight}};
    return KeyInterpreter(classes).run(*entry, arguments, 0) == KeyInterpreter::kChoice;
  } catch (const NotAnOperator&) {
    return false;
  }
}

}  // namespace sunda
