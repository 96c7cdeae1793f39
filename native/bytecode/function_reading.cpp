#include "bytecode/function_reading.h"

#include <array>
#include <utility>

namespace sunda {

const Method* entryOf(const Class& function) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 5> kEntries{
      {{"applyAsInt", "(II)I"},
       {"applyAsLong", "(JJ)J"},
       {"applyAsDouble", "(DD)D"},
       {"compare", "(Ljava/lang/Object;Ljava/lang/Object;)I"},
       {"apply", "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;"}}};
  const Method* entry = nullptr;
  for (const auto& [name, descriptor] : kEntries) {
    const Method* method = resolveMethod(function, name, descriptor);
    if (method != nullptr && entry != nullptr) return nullptr;
    if (method != nullptr) entry = method;
  }
  return entry != nullptr && !entry->flags.isStatic() ? entry : nullptr;
}

size_t operandsOf(Opcode opcode) {
  if (isBetween(opcode, Opcode::AconstNull, Opcode::Ldc2W) || opcode == Opcode::Getstatic) return 0;
  if (isBetween(opcode, Opcode::Ineg, Opcode::Dneg) || isBetween(opcode, Opcode::I2l, Opcode::I2s) ||
      opcode == Opcode::Getfield || opcode == Opcode::Arraylength || opcode == Opcode::Checkcast) {
    return 1;
  }
  if (isBetween(opcode, Opcode::Iaload, Opcode::Saload) || isBetween(opcode, Opcode::Iadd, Opcode::Lxor)) return 2;
  throw NotOfThatForm{};
}

size_t argumentsOf(const Bytecode& call, const Constant& callee) {
  return Signature(callee.descriptor).parameters.size() + (call.opcode == Opcode::Invokestatic ? 0 : 1);
}

const Method& targetOf(Classes& classes, const Method& caller, const Constant& callee) {
  const Class* owner = classes.find(caller.owner, callee.className);
  const Method* target = owner == nullptr ? nullptr : resolveMethod(*owner, callee.name, callee.descriptor);
  if (target == nullptr) throw NotOfThatForm{};
  if (!target->flags.isStatic() && !target->flags.isPrivate() && !target->flags.isFinal() && !owner->flags.isFinal())
    throw NotOfThatForm{};
  return *target;
}

}  // namespace sunda
