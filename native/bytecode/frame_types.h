// The verifier's types at each bytecode of a method. They are inferred rather than read from the StackMapTable, which
// old class files lack and HotSpot drops from classes that it does not verify.
#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "bytecode/class_file.h"

namespace sunda {

struct SlotType {
  /// As a StackMapTable encodes them. Top is also the second slot of a long or a double.
  enum class Tag : uint8_t { Top = 0, Int = 1, Float = 2, Double = 3, Long = 4, Null = 5, Object = 7, Uninitialised };

  Tag tag = Tag::Top;
  std::string_view name;  ///< The class of an Object or of an Uninitialised one.
  uint32_t madeAt = 0;    ///< The position of an Uninitialised object's `new`.

  /// Void for Top.
  [[nodiscard]] Type type() const;
  /// For a number or an Object.
  [[nodiscard]] std::string descriptor() const;
  bool operator==(const SlotType&) const = default;
};

struct Frame {
  std::vector<SlotType> locals;
  std::vector<SlotType> stack;
};

struct MethodSource {
  const Method& method;
  const MethodBody& body;
  const ClassConstants& constants;
};

/// What a field descriptor stands for on the stack.
[[nodiscard]] SlotType slotTypeOf(std::string_view descriptor);
[[nodiscard]] uint32_t parameterSlots(std::string_view methodDescriptor);

/// For a method that has no subroutines and is no constructor. Locals that are never read again are Top. A hidden
/// class, which no other can name, is known only as its superclass. Throws MalformedClass.
class FrameTypes {
 public:
  FrameTypes(Classes& classes, const MethodSource& source);
  FrameTypes(const FrameTypes&) = delete;
  FrameTypes& operator=(const FrameTypes&) = delete;

  /// Throws if no instruction starts there.
  [[nodiscard]] const Bytecode& at(uint32_t bci) const { return code_[indexOf(bci)]; }
  /// Throws for unreachable code.
  [[nodiscard]] const Frame& before(uint32_t bci) const;
  /// Where control can go from an instruction, other than to the next: its targets and its handlers.
  [[nodiscard]] std::vector<uint32_t> jumpsFrom(const Bytecode& bytecode) const;

 private:
  [[nodiscard]] size_t indexOf(uint32_t bci) const;
  void findLiveLocals();
  [[nodiscard]] Frame entryFrame() const;
  void flow(Frame frame, uint32_t bci);
  [[nodiscard]] SlotType join(const SlotType& a, const SlotType& b);
  [[nodiscard]] std::string_view commonSupertype(std::string_view a, std::string_view b);

  Classes& classes_;
  MethodSource source_;
  std::vector<Bytecode> code_;
  std::vector<std::vector<bool>> live_;
  std::vector<std::optional<Frame>> frames_;
  std::set<size_t> changed_;
  std::set<std::string> arrayNames_;
};

}  // namespace sunda
