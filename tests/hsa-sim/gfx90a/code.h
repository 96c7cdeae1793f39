// Machine code, decoded once.
#pragma once

#include <memory>
#include <unordered_map>

#include "gfx90a/instruction.h"
#include "gfx90a/memory.h"

namespace sim {

/// Plays the part of the instruction cache: it does not notice that memory has changed.
class Code {
 public:
  Code();

  [[nodiscard]] Instruction& at(u64 address, Memory& memory);
  void clear() { decoded_.clear(); }

 private:
  std::unique_ptr<void, void (*)(void*)> disassembler_;
  std::unordered_map<u64, Instruction> decoded_;
};

/// Reads a line of LLVM's disassembly. Throws IllegalOperation at any mnemonic, operand or modifier that is unknown.
[[nodiscard]] Instruction parseInstruction(std::string_view text);

}  // namespace sim
