#pragma once

#include <memory>
#include <string>

#include "codegen/codegen.h"

namespace llvm {
class TargetMachine;
}

namespace sunda::codegen {

/// A module flag that says that the code is in vectors already, and gives the size of their masks' elements.
inline constexpr const char* kMaskBitsFlag = "sunda.mask.bits";

/// LLVM set up for one target. To be used on the compiler thread.
class Pipeline {
 public:
  explicit Pipeline(const Target& target);
  ~Pipeline();

  /// With its features.
  [[nodiscard]] std::string processor() const;
  /// Before anything is added to it.
  void prepare(llvm::Module& module) const;
  /// Once it is complete, and before it is looked up in the cache.
  void markFunctions(llvm::Module& module) const;
  void optimise(llvm::Module& module) const;
  /// An object file, or assembly text.
  [[nodiscard]] std::string emit(llvm::Module& module, bool asText) const;

 private:
  const std::chrono::seconds compileTime_;
  std::unique_ptr<llvm::TargetMachine> machine_;
};

}  // namespace sunda::codegen
