// The processor's state as values, and what each instruction but a jump does to it.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "x86/instruction.h"
#include "x86/values.h"

namespace sunda::x86 {

/// The routine sees its stack end here, and its image's base at `kImageStart`.
inline constexpr uint64_t kStackEnd = 0x80000;
inline constexpr uint64_t kStackBytes = 2048;
inline constexpr uint64_t kImageStart = 0x100000;

/// What the flags tell a conditional instruction. Keeping these instead of the flags leaves a comparison one value.
enum class Condition : uint8_t { Below, Equal, BelowOrEqual, Sign, Parity, Less, LessOrEqual, Count };

/// The registers, the halves of the vector registers, the conditions, and the stack's longs from its end.
struct State {
  static constexpr size_t kVectors = 16;
  static constexpr size_t kConditions = kVectors + 32;
  static constexpr size_t kStack = kConditions + static_cast<size_t>(Condition::Count);

  std::array<Value*, kStack + (kStackBytes / 8)> variables{};
};

using Halves = std::array<Value*, 2>;

/// The routine indexes its stack, so it must be translated again with that in memory.
struct NeedsFrame {};

class Machine {
 public:
  /// With `hasFrame`, only what is pushed is followed as values; the rest of the stack is an array.
  Machine(Values& values, const Image& image, bool hasFrame) : values(values), image_(image), hasFrame_(hasFrame) {}

  /// Sets the state at a routine's entry.
  void enter(const std::vector<Value*>& arguments);
  /// A call and a return only move the stack pointer, and a jump does nothing. Throws Untranslatable and NeedsFrame.
  void execute(const Instruction& instruction);
  /// For the end of a mnemonic such as "jne". Nothing if that is no condition.
  [[nodiscard]] Value* holds(std::string_view suffix);

  /// A long, or an int of which a narrower operand fills the low bits. An immediate has the size `bytes`.
  Value* read(const Operand& operand, uint32_t bytes = 8);
  void write(const Operand& operand, Value* value);
  /// What a narrower operand does not fill is zero.
  Halves readVector(const Operand& operand);
  void writeVector(const Operand& operand, Halves halves);
  Value* addressOf(const Operand& operand);
  void push(Value* value);
  Value* pop();

  Value*& general(uint32_t number) { return state.variables.at(number); }
  Value*& vector(uint32_t number, size_t half) { return state.variables.at(State::kVectors + (2 * number) + half); }
  Value*& condition(Condition which) { return state.variables.at(State::kConditions + static_cast<size_t>(which)); }
  void forgetConditions();
  /// The ints that the frame needs.
  [[nodiscard]] uint32_t frameLength() const { return hasFrame_ ? (kStackEnd - lowestStack_) / 4 : 0; }

  static constexpr uint32_t kRax = 0, kRdx = 2, kRsp = 4, kRbp = 5;

  Values& values;
  State state;

 private:
  Value* pointerTo(uint64_t address);
  Value*& slotAt(uint64_t address);
  Value* frameIndexOf(Value* address);
  Value* load(Value* address, uint32_t bytes);
  Value* loadInt(Value* address);
  Value* loadFromImage(Value* address);
  void store(Value* address, Value* value);

  const Image& image_;
  bool hasFrame_;
  uint64_t lowestStack_ = kStackEnd;
  uint64_t lowestPointer_ = UINT64_MAX;  ///< Of those into the image that the code has put in registers.
  uint64_t highestPointer_ = 0;
};

/// Each gives whether the instruction is one of its kind.
bool executeInteger(Machine& machine, const Instruction& instruction);
bool executeVector(Machine& machine, const Instruction& instruction);

/// The long at an address as the routine sees it. Nothing outside the image.
[[nodiscard]] std::optional<uint64_t> longAt(const Image& image, uint64_t address);

}  // namespace sunda::x86
