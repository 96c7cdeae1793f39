// What a continuation needs to run another class's bytecode. As a nestmate it may use private members, but it is no
// subclass and cannot name a hidden class. Such accesses go through method handles, made with the original's rights.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "bytecode/code_writer.h"

namespace sunda::resume {

/// A static field "handleN" of the continuation, N being its place in the list, that must be given a method handle for
/// this access, with every reference type in it erased to Object.
struct Bridge {
  Opcode access = Opcode::Nop;  ///< From Getstatic to Invokeinterface.
  std::string className;        ///< Empty for the original class itself.
  std::string name;
  std::string descriptor;
  bool operator==(const Bridge&) const = default;
};

/// Whether every constant that the instruction uses can be given the same meaning in a continuation.
[[nodiscard]] bool canBridge(Classes& classes, const MethodSource& source, const Bytecode& bytecode);

[[nodiscard]] bool usesPool(Opcode opcode);

class AccessBridges {
 public:
  /// `self` is the name of the class that `out` writes.
  AccessBridges(Classes& classes, const MethodSource& source, ClassWriter& out, std::string self)
      : classes_(classes), source_(source), out_(out), self_(std::move(self)) {}

  /// The new pool's index for an entry of the original's.
  uint16_t constant(uint16_t index);
  /// Writes an instruction that uses the pool. If the code has room for more than that, `spare` is its first free
  /// local.
  void emit(const Bytecode& bytecode, CodeWriter& code, std::optional<uint32_t> spare);

  [[nodiscard]] const std::vector<Bridge>& bridges() const { return bridges_; }

 private:
  uint16_t methodHandle(uint16_t index);
  uint16_t bridgeFor(Opcode access, const Constant& member);
  void addBridge(const std::string& field, const std::string& descriptor);

  Classes& classes_;
  MethodSource source_;
  ClassWriter& out_;
  std::string self_;
  std::vector<Bridge> bridges_;
};

}  // namespace sunda::resume
