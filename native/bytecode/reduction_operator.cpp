#include "bytecode/reduction_operator.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "bytecode/function_reading.h"

namespace sunda {
namespace {

using Kind = ReductionOperator::Kind;

struct Value {
  enum class Role : uint8_t { Other, Left, Right, Result };

  Role role = Role::Other;
  ReductionOperator made;   ///< Of a Result.
  Type boxes = Type::Void;  ///< If it has been cast to a box.

  [[nodiscard]] bool dependsOnLeft() const { return role == Role::Left || role == Role::Result; }
};

using Role = Value::Role;
using Values = std::vector<Value>;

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
    throw NotOfThatForm{};
  }

  static bool keepsValue(const Constant& cast, Values& stack) {
    const Type type = typeBoxedBy(cast.className);
    if (type != Type::Void) stack.at(stack.size() - 1).boxes = type;
    return type != Type::Void || cast.className == "java/lang/Object" || cast.className == "java/math/BigDecimal";
  }

  Value call(const Method& caller, const Bytecode& bytecode, Values& stack, int depth) {
    const Constant callee = classes_.constant(caller, bytecode.index);
    const Signature signature(callee.descriptor);
    if (typeOf(signature.result) == Type::Void) throw NotOfThatForm{};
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
      throw NotOfThatForm{};
    }
    operation.isPlain = carried.role == Role::Left && term.role == Role::Right;
    return {Role::Result, operation};
  }

  Value other(const Values& in) {
    if (std::ranges::any_of(in, &Value::dependsOnLeft)) throw NotOfThatForm{};
    doesMore_ = true;
    return {};
  }

  Classes& classes_;
  bool doesMore_ = false;
};

}  // namespace

std::optional<ReductionOperator> reductionOperatorOf(Classes& classes, const Class& function) {
  try {
    const Method* entry = entryOf(function);
    return entry == nullptr ? std::nullopt : Interpreter(classes).operatorIn(*entry);
  } catch (const NotOfThatForm&) {
    return std::nullopt;
  }
}

}  // namespace sunda
