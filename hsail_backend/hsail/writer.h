// The text of one function, and the operands of its instructions.
//
// An integer narrower than its register, a truth value included, is always kept extended with zeros. So one control
// register is enough, between a comparison and its use.
#pragma once

#include <fmt/format.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DataLayout.h>
#include <llvm/IR/Instructions.h>

#include <string>

#include "hsail/registers.h"

namespace sunda::hsail {

/// "&name", for a function or a variable.
[[nodiscard]] std::string nameOf(const llvm::GlobalValue& global);

class Writer {
 public:
  explicit Writer(const llvm::Function& function) : registers(function) {}

  template <class... Arguments>
  void emit(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    text += "  " + fmt::format(format, std::forward<Arguments>(arguments)...) + ";\n";
  }

  [[nodiscard]] unsigned width(const llvm::Value* value) const { return registers.widthFor(value->getType()); }
  /// As an instruction's suffix: "f64" for a double, and for an integer "s32" or "u32".
  [[nodiscard]] std::string type(const llvm::Value* value, bool isSigned = false) const;

  [[nodiscard]] const std::string& result(const llvm::Value& value, size_t part = 0) const {
    return registers.of(value)[part];
  }
  /// A register or a number.
  [[nodiscard]] std::string use(const llvm::Value* value, size_t part = 0);
  /// The same, extended with its sign if `isSigned`.
  [[nodiscard]] std::string useAs(bool isSigned, const llvm::Value* value);

  /// Clears the bits of a result's register that lie beyond its type.
  void narrow(const llvm::Value& value);
  /// Sets $c0.
  void test(const llvm::Value* condition) { emit("cmp_ne_b1_u32 $c0, {}, 0", use(condition)); }

  Registers registers;
  std::string text;
};

/// Each is false if the instruction is not of its kind.
[[nodiscard]] bool writeArithmetic(Writer& out, const llvm::Instruction& instruction);
[[nodiscard]] bool writeMemoryAccess(Writer& out, const llvm::Instruction& instruction);

}  // namespace sunda::hsail
