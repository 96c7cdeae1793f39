// A decoded instruction, and the table that says what each one does.
#pragma once

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <unordered_map>

namespace sim {

using u16 = uint16_t;
using u32 = uint32_t;
using u64 = uint64_t;
using i16 = int16_t;
using i32 = int32_t;
using i64 = int64_t;

/// The kernel did something that is undefined, or that the simulator does not know.
class IllegalOperation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The bits of a register that sub-dword addressing (SDWA) picks.
struct Selection {
  uint8_t shift = 0;
  uint8_t width = 32;
};

struct Operand {
  enum class Kind : uint8_t {
    None,
    Scalar,
    Vector,
    Integer,  ///< An inline constant, which has the same value at any width.
    Real,     ///< An inline constant, whose bits depend on the width.
    Literal,  ///< 32 bits that follow the instruction.
  };

  Kind kind = Kind::None;
  uint8_t count = 0;  ///< Registers.
  u16 index = 0;
  bool negate = false;
  bool absolute = false;
  bool signExtend = false;
  Selection selection;
  i64 integer = 0;
  double real = 0;

  [[nodiscard]] bool isModified() const { return negate || absolute || selection.width != 32; }
};

struct Wave;
struct Instruction;
using Handler = void (*)(Wave&, const Instruction&);

struct Instruction {
  /// What SDWA does with the rest of the destination.
  enum class Unused : uint8_t { Pad, SignExtend, Preserve };

  Handler run = nullptr;
  u64 end = 0;                  ///< The address that follows.
  Instruction* next = nullptr;  ///< The instruction there, once it has been reached.
  u16 vectorRegisters = 0;      ///< How many the wave must have been given.
  u16 accumulators = 0;
  std::array<Operand, 5> operands;  ///< In the assembler's order.

  i32 offset = 0;
  i32 secondOffset = 0;
  bool globallyCoherent = false;  ///< Makes an atomic return the old value.
  bool clamp = false;
  Unused unused = Unused::Pad;
  /// For packed arithmetic, a bit for each source: which half feeds the low and the high result, and its negation.
  uint8_t selectLow = 0;
  uint8_t selectHigh = 7;
  uint8_t negateLow = 0;
  uint8_t negateHigh = 0;

  std::string text;
};

/// By mnemonic, with no encoding suffix; " clamp" follows if the modifier is present. Semantics are those of AMD's
/// instruction set reference for CDNA 2.
using InstructionSet = std::unordered_map<std::string, Handler>;

void addScalarArithmetic(InstructionSet& set);
void addControlFlow(InstructionSet& set);
void addIntegerArithmetic(InstructionSet& set);
void addFloatArithmetic(InstructionSet& set);
void addDivision(InstructionSet& set);
void addComparisons(InstructionSet& set);
void addPackedArithmetic(InstructionSet& set);
void addMoves(InstructionSet& set);
void addMemoryAccess(InstructionSet& set);

}  // namespace sim
