#pragma once

#include <memory>
#include <string>

#include "codegen/codegen.h"

namespace llvm {
class TargetMachine;
}

namespace sunda::codegen {

/// LLVM set up for one target. To be used on the compiler thread.
class Pipeline {
 public:
  explicit Pipeline(const Target& target);
  ~Pipeline();

  /// With its features.
  [[nodiscard]] std::string processor() const;
  /// Before anything is added to it.
  void prepare(llvm::Module& module) const;
  void optimise(llvm::Module& module) const;
  /// An object file, or assembly text.
  [[nodiscard]] std::string emit(llvm::Module& module, bool asText) const;

 private:
  std::unique_ptr<llvm::TargetMachine> machine_;
};

}  // namespace sunda::codegen
