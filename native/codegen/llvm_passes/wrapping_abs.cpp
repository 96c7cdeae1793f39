#include "codegen/llvm_passes/wrapping_abs.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/Regex.h>

namespace sunda::codegen {

std::string withWrappingAbs(llvm::StringRef ptx) {
  const llvm::Regex abs(R"(abs\.s([0-9]+)[[:space:]]+([^,]+), ([^;]+);)");
  std::string result;
  for (const llvm::StringRef line : llvm::split(ptx, '\n')) {
    if (line.ltrim().starts_with("abs.s")) {
      result += abs.sub(R"({ .reg .b\1 negated; neg.s\1 negated, \3; max.s\1 \2, \3, negated; })", line);
    } else {
      result += line;
    }
    result += '\n';
  }
  return result;
}

}  // namespace sunda::codegen
