#include "bytecode/code_writer.h"

namespace sunda {
namespace {

using enum Opcode;

constexpr uint32_t kUnbound = UINT32_MAX;

/// The place of a type's instruction in a family such as Iload, Lload, Fload, Dload, Aload.
int stepOf(Type type) { return static_cast<int>(widened(type)) - static_cast<int>(Type::Int); }

}  // namespace

CodeWriter::Label CodeWriter::newLabel() {
  labels_.push_back(kUnbound);
  return static_cast<Label>(labels_.size() - 1);
}

void CodeWriter::line(uint16_t line) {
  if (line != lastLine_) lines_.add().u2(position()).u2(line);
  lastLine_ = line;
}

void CodeWriter::handler(uint32_t start, uint32_t end, Label target, uint16_t catchType) {
  Handler* last = handlers_.empty() ? nullptr : &handlers_.back();
  if (last && last->end == start && last->target == target && last->catchType == catchType) {
    last->end = end;
  } else {
    handlers_.push_back({start, end, target, catchType});
  }
}

void CodeWriter::emit(Opcode opcode, uint16_t index) {
  emit(opcode);
  code_.u2(index);
}

void CodeWriter::local(Opcode forInt, Type type, uint32_t slot) {
  if (slot > UINT8_MAX) {
    emit(Wide);
    emit(forInt + stepOf(type), static_cast<uint16_t>(slot));
  } else {
    emit(forInt + stepOf(type));
    code_.u1(slot);
  }
}

void CodeWriter::returnA(Type type) { emit(type == Type::Void ? Return : Ireturn + stepOf(type)); }

void CodeWriter::callInterface(std::string_view owner, std::string_view name, std::string_view descriptor) {
  emit(Invokeinterface, pool_.member(ConstantPool::Tag::InterfaceMethodref, owner, name, descriptor));
  code_.u1(1 + parameterSlots(descriptor)).u1(0);
}

void CodeWriter::offsetTo(Label target, uint32_t from, uint32_t bytes) {
  jumps_.push_back({from, position(), bytes, target});
  bytes == 2 ? code_.u2(0) : code_.u4(0);
}

void CodeWriter::jump(Opcode opcode, Label target) {
  const uint32_t from = position();
  emit(opcode);
  offsetTo(target, from, opcode == GotoW ? 4 : 2);
}

void CodeWriter::select(std::span<const Case> cases, Label otherwise) {
  const uint32_t from = position();
  const bool dense = !cases.empty() && int64_t{cases.back().key} - cases.front().key + 1 == std::ssize(cases);
  emit(dense ? Tableswitch : Lookupswitch);
  while (position() % 4 != 0) code_.u1(0);
  offsetTo(otherwise, from, 4);
  dense ? code_.u4(cases.front().key).u4(cases.back().key) : code_.u4(cases.size());
  for (const Case& each : cases) {
    if (!dense) code_.u4(each.key);
    offsetTo(each.target, from, 4);
  }
}

uint32_t CodeWriter::positionOf(Label label) const {
  if (labels_.at(label) == kUnbound) throw MalformedClass("a label was never bound");
  return labels_[label];
}

CountedList CodeWriter::typeList(std::span<const SlotType> slots) {
  CountedList list;
  for (size_t slot = 0; slot < slots.size(); slot += takesTwoSlots(slots[slot].type()) ? 2 : 1) {
    const SlotType& type = slots[slot];
    ByteWriter& entry = list.add().u1(static_cast<uint8_t>(type.tag));
    if (type.tag == SlotType::Tag::Object) entry.u2(pool_.type(type.name));
    if (type.tag == SlotType::Tag::Uninitialised) entry.u2(positionOf(type.madeAt));
  }
  return list;
}

CountedList CodeWriter::stackMapTable() {
  constexpr uint8_t kFullFrame = 255;
  CountedList table;
  uint32_t next = 0;
  for (const auto& [position, frame] : frames_) {
    ByteWriter& entry = table.add().u1(kFullFrame).u2(position - next);
    typeList(frame.locals).writeTo(entry);
    typeList(frame.stack).writeTo(entry);
    next = position + 1;
  }
  return table;
}

ByteWriter CodeWriter::finish(uint32_t maxStack, uint32_t maxLocals) {
  if (position() > UINT16_MAX || maxStack > UINT16_MAX || maxLocals > UINT16_MAX) {
    throw MalformedClass("a method is too large");
  }
  for (const Jump& jump : jumps_) {
    const int64_t distance = int64_t{positionOf(jump.target)} - jump.from;
    if (jump.bytes == 2 && distance != static_cast<int16_t>(distance)) throw MalformedClass("a jump is too far");
    code_.overwrite(jump.operand, distance, jump.bytes);
  }
  CountedList handlers;
  for (const Handler& each : handlers_) {
    handlers.add().u2(each.start).u2(each.end).u2(positionOf(each.target)).u2(each.catchType);
  }
  CountedList attributes;
  pool_.addAttribute(attributes, "StackMapTable", stackMapTable());
  pool_.addAttribute(attributes, "LineNumberTable", lines_);

  ByteWriter result;
  result.u2(maxStack).u2(maxLocals).u4(position()).append(code_.bytes());
  handlers.writeTo(result);
  attributes.writeTo(result);
  return result;
}

}  // namespace sunda
