#include "resume/fast_throw.h"

namespace sunda::resume {
namespace {

using enum Opcode;

bool divides(Opcode opcode) { return opcode == Idiv || opcode == Irem || opcode == Ldiv || opcode == Lrem; }

bool catches(std::string_view type, Opcode opcode) {
  if (type == "java/lang/Throwable" || type == "java/lang/Exception" || type == "java/lang/RuntimeException")
    return true;
  if (divides(opcode)) return type == "java/lang/ArithmeticException";
  return type == "java/lang/ArrayIndexOutOfBoundsException" || type == "java/lang/IndexOutOfBoundsException";
}

bool ignoresException(const FrameTypes& types, uint32_t handler) {
  const Bytecode& first = types.at(handler);
  return first.opcode == Pop ||
         (first.opcode == Astore && types.before(first.next).locals[first.index].tag == SlotType::Tag::Top);
}

Type topType(const Frame& frame, size_t depth = 0) {
  const Type type = frame.stack.at(frame.stack.size() - 1 - depth).type();
  return type != Type::Void ? type : topType(frame, depth + 1);
}

/// Leaves an int on the stack that is negative if the index is within bounds. A null array throws as it would have.
void compareIndex(CodeWriter& code, PoolWriter& pool, Type stored, uint32_t spare) {
  if (stored != Type::Void) code.store(stored, spare);
  for (const Opcode opcode : {Dup2, Swap, Arraylength}) code.emit(opcode);
  code.emit(Invokestatic, pool.member(ConstantPool::Tag::Methodref, "java/lang/Integer", "compareUnsigned", "(II)I"));
  if (stored == Type::Void) return;
  code.load(stored, spare);
  code.emit(takesTwoSlots(stored) ? Dup2X1 : DupX1);
  code.emit(takesTwoSlots(stored) ? Pop2 : Pop);
}

}  // namespace

std::optional<uint32_t> ignoringHandler(const MethodSource& source, const FrameTypes& types, const Bytecode& bytecode) {
  const Opcode opcode = bytecode.opcode;
  if (!divides(opcode) && !isBetween(opcode, Iaload, Saload) && !isBetween(opcode, Iastore, Sastore))
    return std::nullopt;
  for (const ExceptionHandler& handler : source.body.handlers) {
    if (bytecode.bci < handler.start || bytecode.bci >= handler.end) continue;
    if (handler.catchType != 0 && !catches(source.constants.pool.text(handler.catchType), opcode)) continue;
    return ignoresException(types, handler.target) ? std::optional<uint32_t>(handler.target) : std::nullopt;
  }
  return std::nullopt;
}

void writeFastThrow(CodeWriter& code, PoolWriter& pool, const Bytecode& bytecode, const Frame& before, uint32_t spare,
                    CodeWriter::Label handler) {
  const Opcode opcode = bytecode.opcode;
  if (opcode == Idiv || opcode == Irem) {
    code.emit(Dup);
  } else if (divides(opcode)) {
    for (const Opcode each : {Dup2, Lconst0, Lcmp}) code.emit(each);
  } else {
    compareIndex(code, pool, opcode >= Iastore ? topType(before) : Type::Void, spare);
  }
  const CodeWriter::Label holds = code.newLabel();
  code.jump(divides(opcode) ? Ifne : Iflt, holds);
  for (size_t popped = 0; popped < before.stack.size();) {
    const bool wide = takesTwoSlots(topType(before, popped));
    code.emit(wide ? Pop2 : Pop);
    popped += wide ? 2 : 1;
  }
  code.emit(AconstNull);
  code.jump(Goto, handler);
  code.bind(holds);
}

}  // namespace sunda::resume
