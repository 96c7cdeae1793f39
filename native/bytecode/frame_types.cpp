#include "bytecode/frame_types.h"

#include <algorithm>
#include <array>

#include "bytecode/linking.h"

namespace sunda {
namespace {

using enum Opcode;
using Tag = SlotType::Tag;

constexpr std::string_view kObject = "java/lang/Object";

SlotType objectOf(std::string_view name) { return {Tag::Object, name}; }

std::string_view arrayOf(std::string_view name, std::set<std::string>& names) {
  return *names.insert("[" + objectOf(name).descriptor()).first;
}

bool holdsReferences(std::string_view name) { return name.starts_with("[L") || name.starts_with("[["); }

/// What an instruction takes from the stack, in slots, and the descriptor of what it leaves there.
struct Effect {
  uint32_t pops = 0;
  char push = 'V';
};

constexpr uint32_t slotsOf(char type) { return type == 'J' || type == 'D' ? 2 : 1; }

/// For the instructions whose effect needs neither the pool nor the types of their operands.
Effect effectOf(Opcode op) {
  constexpr std::string_view kNumbers = "IJFD";
  constexpr std::string_view kElements = "IJFDLIII";
  if (op == Sipush) return {0, 'I'};
  if (isBetween(op, Lconst0, Dconst1)) return {0, std::string_view("JJFFFDD")[op - Lconst0]};
  if (isBetween(op, Iaload, Saload)) return {2, kElements[op - Iaload]};
  if (isBetween(op, Iastore, Sastore)) return {2 + slotsOf(kElements[op - Iastore])};
  if (isBetween(op, Iadd, Dneg)) {
    const char type = kNumbers[(op - Iadd) % 4];
    return {(op < Ineg ? 2 : 1) * slotsOf(type), type};
  }
  if (isBetween(op, Ishl, Lxor)) {
    const char type = kNumbers[(op - Ishl) % 2];
    return {slotsOf(type) + (op < Iand ? 1 : slotsOf(type)), type};
  }
  if (isBetween(op, I2l, I2s)) {
    return {slotsOf(std::string_view("IIIJJJFFFDDDIII")[op - I2l]), std::string_view("JFDIFDIJDIJFIII")[op - I2l]};
  }
  if (isBetween(op, Lcmp, Dcmpg)) return {op == Fcmpl || op == Fcmpg ? 2U : 4U, 'I'};
  if (isBetween(op, IfIcmpeq, IfAcmpne) || op == Pop2) return {2};
  if (op == Arraylength || op == Instanceof) return {1, 'I'};
  if (isBetween(op, Ifeq, Ifle) || op == Ifnull || op == Ifnonnull || op == Lookupswitch) return {1};
  if (op == Pop || op == Monitorenter || op == Monitorexit) return {1};
  if (op == Jsr || op == Ret) throw MalformedClass("a subroutine has no frame types");
  return {};
}

/// Runs instructions on types.
class Stepper {
 public:
  Stepper(Frame& frame, const ConstantPool& pool, std::set<std::string>& arrayNames)
      : frame_(frame), stack_(frame.stack), pool_(pool), arrayNames_(arrayNames) {}

  void step(const Bytecode& bytecode) {
    const Opcode op = bytecode.opcode;
    if (isBetween(op, Iload, Aload)) return push(frame_.locals.at(bytecode.index));
    if (isBetween(op, Istore, Astore)) return store(bytecode.index, op == Lstore || op == Dstore ? 2 : 1);
    if (isBetween(op, Dup, Dup2X2)) return duplicate(1 + (op - Dup) / 3, (op - Dup) % 3);
    if (isBetween(op, Getstatic, Putfield)) return accessField(op, pool_.constant(bytecode.index).descriptor);
    if (isBetween(op, Invokevirtual, Invokedynamic)) return call(op, pool_.constant(bytecode.index));
    switch (op) {
      case AconstNull: return push({Tag::Null});
      case Ldc: return push(constantType(bytecode.index));
      case Swap: return std::iter_swap(top(2), top(1));
      case Aaload: return replace(2, elementOf(*top(2)));
      case New: return push({Tag::Uninitialised, pool_.text(bytecode.index), bytecode.bci});
      case Newarray:
        return replace(1, objectOf(std::string_view("[Z[C[F[D[B[S[I[J").substr(2 * bytecode.value - 8, 2)));
      case Anewarray: return replace(1, objectOf(arrayOf(pool_.text(bytecode.index), arrayNames_)));
      case Multianewarray: return replace(bytecode.value, objectOf(pool_.text(bytecode.index)));
      case Checkcast: return replace(1, objectOf(pool_.text(bytecode.index)));
      default: {
        const Effect effect = effectOf(op);
        return replace(effect.pops, slotTypeOf({&effect.push, 1}));
      }
    }
  }

 private:
  std::vector<SlotType>::iterator top(size_t slots) {
    if (slots > stack_.size()) throw MalformedClass("the operand stack underflows");
    return stack_.end() - static_cast<ptrdiff_t>(slots);
  }

  void pop(size_t slots) { stack_.erase(top(slots), stack_.end()); }

  void push(const SlotType& type) {
    if (type.tag != Tag::Top) stack_.push_back(type);
    if (takesTwoSlots(type.type())) stack_.emplace_back();
  }

  void replace(size_t slots, const SlotType& type) {
    pop(slots);
    push(type);
  }

  void store(size_t slot, size_t slots) {
    std::vector<SlotType>& locals = frame_.locals;
    if (slot > 0 && takesTwoSlots(locals.at(slot - 1).type())) locals[slot - 1] = {};
    for (size_t i = 0; i < slots; i++) locals.at(slot + i) = *top(slots - i);
    pop(slots);
  }

  void duplicate(size_t slots, size_t under) {
    const std::vector<SlotType> copy(top(slots), stack_.end());
    stack_.insert(top(slots + under), copy.begin(), copy.end());
  }

  void accessField(Opcode op, std::string_view descriptor) {
    const bool puts = op == Putstatic || op == Putfield;
    pop((op >= Getfield ? 1 : 0) + (puts ? slotsOf(descriptor.front()) : 0));
    if (!puts) push(slotTypeOf(descriptor));
  }

  void call(Opcode op, const Constant& callee) {
    pop(parameterSlots(callee.descriptor));
    if (op != Invokestatic && op != Invokedynamic) {
      const SlotType receiver = *top(1);
      pop(1);
      if (callee.name == "<init>") {
        std::ranges::replace(stack_, receiver, objectOf(receiver.name));
        std::ranges::replace(frame_.locals, receiver, objectOf(receiver.name));
      }
    }
    push(slotTypeOf(Signature(callee.descriptor).result));
  }

  static SlotType elementOf(const SlotType& array) {
    return array.tag == Tag::Null ? array : slotTypeOf(array.name.substr(1));
  }

  SlotType constantType(uint16_t index) {
    using Entry = ConstantPool::Tag;
    switch (pool_.tag(index)) {
      case Entry::Integer: return {Tag::Int};
      case Entry::Float: return {Tag::Float};
      case Entry::Long: return {Tag::Long};
      case Entry::Double: return {Tag::Double};
      case Entry::String: return objectOf("java/lang/String");
      case Entry::Class: return objectOf("java/lang/Class");
      case Entry::MethodType: return objectOf("java/lang/invoke/MethodType");
      case Entry::MethodHandle: return objectOf("java/lang/invoke/MethodHandle");
      default: return slotTypeOf(pool_.utf8(pool_.links(pool_.links(index).second).second));
    }
  }

  Frame& frame_;
  std::vector<SlotType>& stack_;
  const ConstantPool& pool_;
  std::set<std::string>& arrayNames_;
};

}  // namespace

Type SlotType::type() const {
  constexpr std::array kNumbers{Type::Void, Type::Int, Type::Float, Type::Double, Type::Long};
  return tag <= Tag::Long ? kNumbers[static_cast<size_t>(tag)] : Type::Reference;
}

std::string SlotType::descriptor() const {
  if (tag != Tag::Object) return {std::string_view("VIFDJ").at(static_cast<size_t>(tag))};
  return name.starts_with('[') ? std::string(name) : "L" + std::string(name) + ";";
}

SlotType slotTypeOf(std::string_view descriptor) {
  switch (widened(typeOf(descriptor))) {
    case Type::Int: return {Tag::Int};
    case Type::Long: return {Tag::Long};
    case Type::Float: return {Tag::Float};
    case Type::Double: return {Tag::Double};
    case Type::Reference: return objectOf(classNameIn(descriptor));
    default: return {};
  }
}

uint32_t parameterSlots(std::string_view methodDescriptor) {
  const Signature signature(methodDescriptor);
  uint32_t slots = 0;
  for (const std::string_view parameter : signature.parameters) slots += slotsOf(parameter.front());
  return slots;
}

FrameTypes::FrameTypes(Classes& classes, const MethodSource& source)
    : classes_(classes), source_(source), code_(decode(source.body.bytes)), frames_(code_.size()) {
  findLiveLocals();
  flow(entryFrame(), 0);
  const ConstantPool& pool = source.constants.pool;
  while (!changed_.empty()) {
    const Bytecode& bytecode = code_[changed_.extract(changed_.begin()).value()];
    Frame frame = before(bytecode.bci);
    for (const ExceptionHandler& handler : source.body.handlers) {
      if (bytecode.bci < handler.start || bytecode.bci >= handler.end) continue;
      const SlotType caught = objectOf(handler.catchType != 0 ? pool.text(handler.catchType) : "java/lang/Throwable");
      flow({frame.locals, {caught}}, handler.target);
    }
    Stepper(frame, pool, arrayNames_).step(bytecode);
    if (bytecode.hasTarget()) flow(frame, bytecode.target);
    for (const Bytecode::Case& each : bytecode.cases) flow(frame, each.target);
    if (bytecode.fallsThrough()) flow(std::move(frame), bytecode.next);
  }
}

size_t FrameTypes::indexOf(uint32_t bci) const {
  const auto found = std::ranges::lower_bound(code_, bci, {}, &Bytecode::bci);
  if (found == code_.end() || found->bci != bci) throw MalformedClass("no instruction starts there");
  return found - code_.begin();
}

const Frame& FrameTypes::before(uint32_t bci) const {
  const std::optional<Frame>& frame = frames_[indexOf(bci)];
  if (!frame) throw MalformedClass("the instruction is unreachable");
  return *frame;
}

std::vector<uint32_t> FrameTypes::jumpsFrom(const Bytecode& bytecode) const {
  std::vector<uint32_t> targets;
  if (bytecode.hasTarget()) targets.push_back(bytecode.target);
  for (const Bytecode::Case& each : bytecode.cases) targets.push_back(each.target);
  for (const ExceptionHandler& handler : source_.body.handlers) {
    if (handler.covers(bytecode.bci)) targets.push_back(handler.target);
  }
  return targets;
}

void FrameTypes::findLiveLocals() {
  live_.assign(code_.size(), std::vector<bool>(source_.body.maxLocals));
  std::vector<std::vector<size_t>> jumpsTo(code_.size());
  for (size_t i = 0; i < code_.size(); i++) {
    for (const uint32_t target : jumpsFrom(code_[i])) jumpsTo[indexOf(target)].push_back(i);
  }
  // Each read makes its local live on all paths back to a store. A store never jumps, so one that reaches a handler
  // does so before it has stored.
  for (size_t read = 0; read < code_.size(); read++) {
    if (!isBetween(code_[read].opcode, Iload, Aload) && code_[read].opcode != Iinc) continue;
    const uint16_t slot = code_[read].index;
    for (std::vector<size_t> open{read}; !open.empty();) {
      const size_t i = open.back();
      open.pop_back();
      if (live_[i].at(slot)) continue;
      live_[i][slot] = true;
      open.insert(open.end(), jumpsTo[i].begin(), jumpsTo[i].end());
      if (i == 0 || !code_[i - 1].fallsThrough()) continue;
      if (!isBetween(code_[i - 1].opcode, Istore, Astore) || code_[i - 1].index != slot) open.push_back(i - 1);
    }
  }
}

Frame FrameTypes::entryFrame() const {
  const Method& method = source_.method;
  const Class& owner = *method.owner;
  Frame frame;
  if (!method.flags.isStatic()) frame.locals.push_back(objectOf(owner.hidden ? owner.super->name : owner.name));
  const Signature signature(method.descriptor);
  for (const std::string_view parameter : signature.parameters) {
    frame.locals.push_back(slotTypeOf(parameter));
    if (slotsOf(parameter.front()) == 2) frame.locals.emplace_back();
  }
  frame.locals.resize(source_.body.maxLocals);
  return frame;
}

void FrameTypes::flow(Frame frame, uint32_t bci) {
  const size_t index = indexOf(bci);
  for (size_t slot = 0; slot < frame.locals.size(); slot++) {
    if (!live_[index][slot]) frame.locals[slot] = {};
  }
  std::optional<Frame>& known = frames_[index];
  if (known) {
    if (known->stack.size() != frame.stack.size()) throw MalformedClass("stacks of different depths meet");
    auto joined = [this](const SlotType& a, const SlotType& b) { return join(a, b); };
    std::ranges::transform(frame.locals, known->locals, frame.locals.begin(), joined);
    std::ranges::transform(frame.stack, known->stack, frame.stack.begin(), joined);
    if (frame.locals == known->locals && frame.stack == known->stack) return;
  }
  known = std::move(frame);
  changed_.insert(index);
}

SlotType FrameTypes::join(const SlotType& a, const SlotType& b) {
  if (a == b || (a.tag == Tag::Object && b.tag == Tag::Null)) return a;
  if (a.tag == Tag::Null && b.tag == Tag::Object) return b;
  return a.tag == Tag::Object && b.tag == Tag::Object ? objectOf(commonSupertype(a.name, b.name)) : SlotType{};
}

// Interfaces play no part, since the verifier lets any object stand for one.
std::string_view FrameTypes::commonSupertype(std::string_view a, std::string_view b) {
  if (a == b) return a;
  if (holdsReferences(a) && holdsReferences(b)) {
    return arrayOf(commonSupertype(classNameIn(a.substr(1)), classNameIn(b.substr(1))), arrayNames_);
  }
  if (a == kObject || b == kObject || a.starts_with('[') || b.starts_with('[')) return kObject;
  const Class* from = source_.method.owner;
  const Class* other = classes_.find(from, b);
  for (const Class* type = other ? classes_.find(from, a) : nullptr; type; type = type->super) {
    // The verifier will look the name up, and a superclass need not be visible to every loader that sees its subclass.
    if (!type->flags.isInterface() && isSubtype(*other, *type) && classes_.find(from, type->name) == type) {
      return type->name;
    }
  }
  return kObject;
}

}  // namespace sunda
