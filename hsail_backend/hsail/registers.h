// HSAIL has a fixed number of registers, so values that are never live together share them.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/Function.h>

#include <array>
#include <string>
#include <vector>

namespace sunda::hsail {

/// The scalars that a value of this type is made of: none for void, several for a structure.
[[nodiscard]] std::vector<llvm::Type*> partsOf(llvm::Type* type);

class Registers {
 public:
  /// Given to no value.
  static constexpr const char* kForIds = "$s0";

  /// No result shares a register with its instruction's operands, and no phi with a value that is live on its edges.
  explicit Registers(const llvm::Function& function);

  /// 32 or 64: the width of the register for a scalar.
  [[nodiscard]] unsigned widthFor(llvm::Type* type) const;
  /// One for each part of an instruction's result or an argument.
  [[nodiscard]] const std::vector<std::string>& of(const llvm::Value& value) const { return assigned_.at(&value); }

  /// Good until `dropTemporaries`.
  [[nodiscard]] std::string temporary(unsigned width);
  void dropTemporaries() { used_ = forValues_; }

 private:
  using Counts = std::array<unsigned, 2>;  ///< Of 32-bit and of 64-bit registers.

  const llvm::Function& function_;
  llvm::DenseMap<const llvm::Value*, std::vector<std::string>> assigned_;
  Counts forValues_{};
  Counts used_{1, 0};
  Counts most_{};
};

}  // namespace sunda::hsail
