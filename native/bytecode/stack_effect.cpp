#include "bytecode/stack_effect.h"

namespace sunda {
namespace {

// A digit for each opcode. Those that name a constant or a member have zeros.
constexpr std::string_view kPopped =
    "00000000000000000000000000000000000000000000002222222212121111122221111222211113434333312123234224242"
    "42424242424242412122323232424240111222111222111422441111112222222200011121210000000000011111111001100";
constexpr std::string_view kPushed =
    "01111111122111221100012121111122221111222211111212111100000000000000000000000000000000000234456212121"
    "21212121212121212121212121212120212112122121111111110000000000000001000000000000000000111101100000001";
static_assert(kPopped.size() == Opcode::JsrW - Opcode::Nop + 1 && kPushed.size() == kPopped.size());

}  // namespace

StackEffect stackEffectOf(Classes& classes, const Method& method, const Bytecode& bytecode) {
  const Opcode opcode = bytecode.opcode;
  if (opcode == Opcode::Multianewarray) return {bytecode.value, 1};
  if (opcode != Opcode::Ldc && !isBetween(opcode, Opcode::Getstatic, Opcode::Invokedynamic)) {
    return {kPopped[opcode - Opcode::Nop] - '0', kPushed[opcode - Opcode::Nop] - '0'};
  }
  const Constant constant = classes.constant(method, bytecode.index);
  if (opcode == Opcode::Ldc) {
    return {0, constant.kind == Constant::Kind::Long || constant.kind == Constant::Kind::Double ? 2 : 1};
  }
  if (opcode <= Opcode::Putfield) {
    const int holder = opcode >= Opcode::Getfield ? 1 : 0;
    const int value = slotsOfType(typeOf(constant.descriptor));
    const bool loads = opcode == Opcode::Getstatic || opcode == Opcode::Getfield;
    return loads ? StackEffect{holder, value} : StackEffect{holder + value, 0};
  }
  const Signature signature(constant.descriptor);
  StackEffect effect{opcode == Opcode::Invokestatic || opcode == Opcode::Invokedynamic ? 0 : 1,
                     slotsOfType(typeOf(signature.result))};
  for (const std::string_view parameter : signature.parameters) effect.popped += slotsOfType(typeOf(parameter));
  return effect;
}

}  // namespace sunda
