#include "gfx90a/code.h"

#include <fmt/format.h>
#include <llvm-c/Disassembler.h>
#include <llvm-c/Target.h>

#include <algorithm>
#include <mutex>

namespace sim {
namespace {

constexpr u64 kLongestInstruction = 8;

void* createDisassembler() {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeAMDGPUTargetInfo();
    LLVMInitializeAMDGPUTargetMC();
    LLVMInitializeAMDGPUDisassembler();
  });
  return LLVMCreateDisasmCPU("amdgcn-amd-amdhsa", "gfx90a", nullptr, 0, nullptr, nullptr);
}

}  // namespace

Code::Code() : disassembler_(createDisassembler(), LLVMDisasmDispose) {}

Instruction& Code::at(u64 address, Memory& memory) {
  if (const auto known = decoded_.find(address); known != decoded_.end()) return known->second;

  const Mapping mapping = memory.mappingAt(address);
  if (!mapping.executable) throw IllegalOperation(fmt::format("{:#x} is not executable", address));
  auto* bytes = reinterpret_cast<uint8_t*>(mapping.bytes + (address - mapping.start));
  std::array<char, 256> text{};
  const size_t size =
      LLVMDisasmInstruction(disassembler_.get(), bytes, std::min(kLongestInstruction, mapping.end - address), address,
                            text.data(), text.size());
  if (size == 0) throw IllegalOperation(fmt::format("unknown opcode at {:#x}", address));

  Instruction instruction = parseInstruction(text.data());
  instruction.end = address + size;
  return decoded_.emplace(address, std::move(instruction)).first->second;
}

}  // namespace sim
