#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "bytecode/class_writer.h"
#include "bytecode/frame_types.h"

namespace sunda {

/// Assembles the Code attribute of one method.
class CodeWriter {
 public:
  using Label = uint32_t;

  struct Case {
    int32_t key;
    Label target;
  };

  /// No near jump spans more.
  static constexpr uint32_t kNearBytes = INT16_MAX;

  explicit CodeWriter(PoolWriter& pool) : pool_(pool) {}

  [[nodiscard]] uint32_t position() const { return static_cast<uint32_t>(code_.size()); }
  [[nodiscard]] Label newLabel();
  void bind(Label label) { labels_.at(label) = position(); }
  /// States the types at this position. An uninitialised object's `madeAt` is the label of its `new`.
  void frame(Frame types) { frames_[position()] = std::move(types); }
  void line(uint16_t line);
  /// Earlier ones take precedence.
  void handler(uint32_t start, uint32_t end, Label target, uint16_t catchType);

  void emit(Opcode opcode) { code_.u1(static_cast<uint8_t>(opcode)); }
  /// With an index of two bytes into the pool.
  void emit(Opcode opcode, uint16_t index);
  void append(std::span<const uint8_t> bytes) { code_.append(bytes); }
  void load(Type type, uint32_t slot) { local(Opcode::Iload, type, slot); }
  void store(Type type, uint32_t slot) { local(Opcode::Istore, type, slot); }
  void returnA(Type type);
  void callInterface(std::string_view owner, std::string_view name, std::string_view descriptor);
  /// A conditional jump or Goto, which are near, or GotoW.
  void jump(Opcode opcode, Label target);
  /// The keys ascend.
  void select(std::span<const Case> cases, Label otherwise);

  /// Throws MalformedClass if the code is too long for the format or for one of its jumps.
  [[nodiscard]] ByteWriter finish(uint32_t maxStack, uint32_t maxLocals);

 private:
  struct Jump {
    uint32_t from;
    uint32_t operand;
    uint32_t bytes;
    Label target;
  };

  struct Handler {
    uint32_t start;
    uint32_t end;
    Label target;
    uint16_t catchType;
  };

  void local(Opcode forInt, Type type, uint32_t slot);
  void offsetTo(Label target, uint32_t from, uint32_t bytes);
  [[nodiscard]] uint32_t positionOf(Label label) const;
  [[nodiscard]] CountedList typeList(std::span<const SlotType> slots);
  [[nodiscard]] CountedList stackMapTable();

  PoolWriter& pool_;
  ByteWriter code_;
  std::vector<uint32_t> labels_;
  std::vector<Jump> jumps_;
  std::vector<Handler> handlers_;
  std::map<uint32_t, Frame> frames_;
  CountedList lines_;
  int32_t lastLine_ = -1;
};

}  // namespace sunda
