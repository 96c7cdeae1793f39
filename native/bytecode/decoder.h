#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>
#include <vector>

#include "bytecode/opcode.h"

namespace sunda {

class MalformedClass : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// One instruction in its plain form: `iload_1` and `wide iload` are Iload, `iconst_2`, `bipush` and `sipush` are
/// Sipush, every `ldc` is Ldc, `goto_w` is Goto and `tableswitch` is Lookupswitch.
struct Bytecode {
  struct Case {
    int32_t key;
    uint32_t target;
  };

  Opcode opcode = Opcode::Nop;
  uint32_t bci = 0;
  uint32_t next = 0;    ///< The position after this instruction.
  uint16_t index = 0;   ///< Of a local, or in the constant pool.
  int32_t value = 0;    ///< An immediate: a constant, an increment, an array type or a count of dimensions.
  uint32_t target = 0;  ///< Of a branch, or a switch's default.
  std::vector<Case> cases;

  [[nodiscard]] bool hasTarget() const;
  [[nodiscard]] bool fallsThrough() const;
};

/// Throws MalformedClass.
[[nodiscard]] std::vector<Bytecode> decode(std::span<const uint8_t> code);

}  // namespace sunda
