#pragma once

#include "bytecode/classes.h"
#include "bytecode/decoder.h"

namespace sunda {

/// The slots that an instruction takes from the operand stack, and those that it then puts there.
struct StackEffect {
  int popped = 0;
  int pushed = 0;
};

constexpr int slotsOfType(Type type) { return type == Type::Void ? 0 : takesTwoSlots(type) ? 2 : 1; }

[[nodiscard]] StackEffect stackEffectOf(Classes& classes, const Method& method, const Bytecode& bytecode);

}  // namespace sunda
