#include "hsa/isa.h"

#include <fmt/format.h>
#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/TargetParser/TargetParser.h>

#include <algorithm>

#include "runtime/device/device.h"
#include "runtime/support/range.h"

namespace sunda::hsa {

codegen::Target targetFor(std::string_view isa, uint32_t wavefrontThreads) {
  llvm::SmallVector<llvm::StringRef> parts;
  llvm::StringRef(isa).split("amdgcn-amd-amdhsa--").second.split(parts, ':');
  if (llvm::AMDGPU::parseArchAMDGCN(parts.front()) == llvm::AMDGPU::GK_NONE) {
    throw DeviceError(fmt::format("LLVM {} cannot generate code for {}", LLVM_VERSION_MAJOR, isa));
  }
  std::string features = fmt::format("+wavefrontsize{}", wavefrontThreads);
  for (const llvm::StringRef setting : llvm::ArrayRef(parts).drop_front()) {
    features += fmt::format(",{}{}", setting.take_back().str(), setting.drop_back().str());
  }
  return {codegen::Target::Architecture::Amdgpu, parts.front().str(), features, wavefrontThreads};
}

uint32_t wavesThatFit(const codegen::Target& target, uint32_t vectorRegisters) {
  constexpr uint32_t kCoarsestGranule = 16;
  const bool cdna2OrLater = target.processor == "gfx90a" || target.processor.starts_with("gfx94");
  const uint32_t perLane = target.groupThreads == 32 ? 1024 : cdna2OrLater ? 512 : 256;
  return std::max<uint32_t>(1, perLane / roundUp(std::max(vectorRegisters, 1U), kCoarsestGranule));
}

}  // namespace sunda::hsa
