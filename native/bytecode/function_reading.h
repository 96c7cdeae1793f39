// For the small interpreters that read a stream's function of two operands, to see whether it has a known form.
#pragma once

#include <map>
#include <vector>

#include "bytecode/decoder.h"
#include "bytecode/linking.h"

namespace sunda {

inline constexpr int kDeepestCall = 4;

struct NotOfThatForm {};

/// The one method by which a stream calls the function. Null if the class has several that it could be.
[[nodiscard]] const Method* entryOf(const Class& function);
/// How many values an instruction takes to give one. Throws unless that is all it does.
[[nodiscard]] size_t operandsOf(Opcode opcode);
[[nodiscard]] size_t argumentsOf(const Bytecode& call, const Constant& callee);
/// Throws unless the call can have only one target.
[[nodiscard]] const Method& targetOf(Classes& classes, const Method& caller, const Constant& callee);

template <class T>
std::vector<T> take(std::vector<T>& stack, size_t count) {
  if (stack.size() < count) throw NotOfThatForm{};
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
      throw NotOfThatForm{};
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

}  // namespace sunda
